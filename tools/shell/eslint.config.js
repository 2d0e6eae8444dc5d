// tools/lint runs it from the project's root, with the packages of tests/acceptance/apps.
const js = require('@eslint/js');

const readable = names => Object.fromEntries(names.split(/\s+/).map(name => [name, 'readonly']));

const shellGlobals =
  readable(`db rs use print printjson load sleep console assert process Buffer EJSON bsonsize tojson help
  setTimeout __dirname ObjectId ISODate UUID Long Double Decimal128 Timestamp NumberInt NumberLong NumberDecimal BinData
  HexData Code MinKey MaxKey`);

module.exports = [
  { ignores: ['tests/acceptance/shell/lenient/'] }, // Its `use name` lines are not JavaScript.
  js.configs.recommended,
  { languageOptions: { sourceType: 'commonjs' } },
  { files: ['tools/shell/js/**'], languageOptions: { globals: readable('host') } },
  { files: ['tests/**'], languageOptions: { globals: shellGlobals } },
];

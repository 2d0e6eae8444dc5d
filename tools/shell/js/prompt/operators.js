// The names after a dollar sign, for completion: those of filters, updates, stages, expressions and accumulators.
const names = `
  all and bitsAllClear bitsAllSet bitsAnyClear bitsAnySet comment elemMatch eq exists expr gt gte in jsonSchema lt lte
  mod ne nin nor not options or regex sampleRate size type

  addToSet bit currentDate each inc max min mul pop position pull pullAll push rename set setOnInsert slice sort unset

  addFields bucket bucketAuto collStats count densify documents facet fill graphLookup group limit lookup match merge out
  project redact replaceRoot replaceWith sample setWindowFields skip sortByCount unionWith unwind

  abs acos acosh add allElementsTrue anyElementTrue arrayElemAt arrayToObject asin asinh atan atan2 atanh binarySize bitAnd
  bitNot bitOr bitXor bsonSize ceil cmp concat concatArrays cond convert cos cosh dateAdd dateDiff dateFromParts
  dateFromString dateSubtract dateToParts dateToString dateTrunc dayOfMonth dayOfWeek dayOfYear degreesToRadians divide exp
  filter floor getField hour ifNull indexOfArray indexOfBytes indexOfCP isArray isNumber isoDayOfWeek isoWeek isoWeekYear
  let literal ln log log10 ltrim map millisecond minute month multiply objectToArray pow radiansToDegrees rand range reduce
  regexFind regexFindAll regexMatch replaceAll replaceOne reverseArray round rtrim second setDifference setEquals setField
  setIntersection setIsSubset setUnion sin sinh sortArray split sqrt strLenBytes strLenCP strcasecmp substr substrBytes
  substrCP subtract switch tan tanh toBool toDate toDecimal toDouble toInt toLong toLower toObjectId toString toUUID toUpper
  trim trunc tsIncrement tsSecond unsetField week year zip

  avg bottom bottomN covariancePop covarianceSamp denseRank derivative documentNumber expMovingAvg first firstN integral
  last lastN linearFill locf maxN median mergeObjects minN percentile rank shift stdDevPop stdDevSamp sum top topN`;

module.exports = names.match(/\w+/g).map(name => `$${name}`);

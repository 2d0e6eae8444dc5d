#define BOOST_TEST_MODULE sheaf
#include <boost/test/unit_test.hpp>

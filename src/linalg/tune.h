#include <stdlib.h>
#define TUNE(name, value) (getenv("T_" name) ? atol(getenv("T_" name)) : (value))

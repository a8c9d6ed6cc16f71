/* What the program prints when it is not asked to fit. */
#ifndef TOOLS_LISTINGS_H
#define TOOLS_LISTINGS_H

#include <stdbool.h>

void print_help(void);
void print_version(void);
void print_models(void);
bool print_devices(void);

#endif

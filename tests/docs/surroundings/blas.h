extern int64_t m, n, k, rows;
extern const double *a, *b;
extern double *c, *j, *r, *jtj, *gradient, cost;

void fill_block(int64_t first, int64_t count, double *j, double *r);

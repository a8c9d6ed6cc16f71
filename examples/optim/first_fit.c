/* Fits an exponential decay to eight measurements. */
#include <optgpu.h>
#include <stdio.h>

int main(void) {
    const double x[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const double y[] = {6.02, 4.01, 2.87, 2.09, 1.70, 1.39, 1.26, 1.14};
    double values[] = {1, 1, 0}, errors[3];

    optgpu_context *ctx = NULL;
    optgpu_status status = optgpu_context_create(&ctx, NULL);
    if (status == OPTGPU_OK)
        status = optgpu_curve_fit(ctx, "a*exp(-b*x)+c", "a,b,c", 8, x, y, NULL, values, errors);
    optgpu_context_destroy(ctx);
    if (status != OPTGPU_OK) {
        fprintf(stderr, "%s\n", optgpu_last_error());
        return 1;
    }
    for (int j = 0; j < 3; j++)
        printf("%c = %.4f +- %.4f\n", "abc"[j], values[j], errors[j]);
    return 0;
}

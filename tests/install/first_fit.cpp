// examples/optim/first_fit.c as a C++ programmer would write it.
#include <optgpu.h>

#include <cstdio>
#include <memory>
#include <vector>

int main() {
    const std::vector<double> x{0, 1, 2, 3, 4, 5, 6, 7}, y{6.02, 4.01, 2.87, 2.09, 1.70, 1.39, 1.26, 1.14};
    std::vector<double> values{1, 1, 0}, errors(3);
    optgpu_context *created = nullptr;
    if (optgpu_context_create(&created, nullptr) != OPTGPU_OK)
        return 1;
    const std::unique_ptr<optgpu_context, decltype(&optgpu_context_destroy)> ctx(created, optgpu_context_destroy);
    if (optgpu_curve_fit(ctx.get(), "a*exp(-b*x)+c", "a,b,c", static_cast<int64_t>(x.size()), x.data(), y.data(),
                         nullptr, values.data(), errors.data()) != OPTGPU_OK)
        return 1;
    std::printf("b = %.4f +- %.4f\n", values[1], errors[1]);
}

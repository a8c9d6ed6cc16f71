/* Ready formulas. docs/formulas.md explains their parameters. */
#include "core/error.h"
#include "core/sizes.h"
#include "optgpu/model.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *parameters;
    const char *formula;
} entry;

static const entry catalogue[] = {
    {"polynomial0", "c0", "c0"},
    {"polynomial1", "c0,c1", "c0+x*c1"},
    {"polynomial2", "c0,c1,c2", "c0+x*(c1+x*c2)"},
    {"polynomial3", "c0,c1,c2,c3", "c0+x*(c1+x*(c2+x*c3))"},
    {"polynomial4", "c0,c1,c2,c3,c4", "c0+x*(c1+x*(c2+x*(c3+x*c4)))"},
    {"polynomial5", "c0,c1,c2,c3,c4,c5", "c0+x*(c1+x*(c2+x*(c3+x*(c4+x*c5))))"},
    {"polynomial6", "c0,c1,c2,c3,c4,c5,c6", "c0+x*(c1+x*(c2+x*(c3+x*(c4+x*(c5+x*c6)))))"},
    {"polynomial7", "c0,c1,c2,c3,c4,c5,c6,c7", "c0+x*(c1+x*(c2+x*(c3+x*(c4+x*(c5+x*(c6+x*c7))))))"},
    {"polynomial8", "c0,c1,c2,c3,c4,c5,c6,c7,c8", "c0+x*(c1+x*(c2+x*(c3+x*(c4+x*(c5+x*(c6+x*(c7+x*c8)))))))"},
    {"polynomial9", "c0,c1,c2,c3,c4,c5,c6,c7,c8,c9",
     "c0+x*(c1+x*(c2+x*(c3+x*(c4+x*(c5+x*(c6+x*(c7+x*(c8+x*c9))))))))"},
    {"exponential", "a,k,b", "a*exp(-k*x)+b"},
    {"gaussian", "a,x0,s,b", "a*exp(-(x-x0)^2/(2*s^2))+b"},
    {"gaussian_2d", "a,x0,y0,s,b", "a*exp(-((x-x0)^2+(y-y0)^2)/(2*s^2))+b"},
    {"gaussian_2d_elliptic", "a,x0,y0,sx,sy,b", "a*exp(-(x-x0)^2/(2*sx^2)-(y-y0)^2/(2*sy^2))+b"},
    {"gaussian_2d_rotated", "a,x0,y0,sx,sy,b,angle",
     "u = (x-x0)*cos(angle)+(y-y0)*sin(angle); v = (y-y0)*cos(angle)-(x-x0)*sin(angle); "
     "a*exp(-u^2/(2*sx^2)-v^2/(2*sy^2))+b"},
    {"lorentzian", "a,x0,w,b", "a/(1+((x-x0)/w)^2)+b"},
    {"cauchy_2d", "a,x0,y0,wx,wy,b", "a/((1+((x-x0)/wx)^2)*(1+((y-y0)/wy)^2))+b"},
    {"pseudo_voigt", "a,x0,w,eta,b", "z = ((x-x0)/w)^2; a*(eta/(1+z)+(1-eta)*exp(-log(2)*z))+b"},
    {"logistic", "a,x0,k,b", "a/(1+exp(-k*(x-x0)))+b"}};

static entry find(const char *name) {
    for (int i = 0; name && i < COUNT_OF(catalogue); i++)
        if (strcmp(catalogue[i].name, name) == 0)
            return catalogue[i];
    return (entry){0};
}

const char *optgpu_catalogue_name(int64_t index) {
    return index >= 0 && index < COUNT_OF(catalogue) ? catalogue[index].name : NULL;
}

const char *optgpu_catalogue_formula(const char *name) { return find(name).formula; }

const char *optgpu_catalogue_parameters(const char *name) { return find(name).parameters; }

optgpu_status optgpu_model_from_catalogue(optgpu_model **model, const char *name) {
    REQUIRE_POINTER(model);
    *model = NULL;
    REQUIRE_POINTER(name);
    const entry found = find(name);
    if (!found.name)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "the catalogue has no model '%.60s'; optgpu_catalogue_name lists those that it has", name);
    return optgpu_model_parse(model, found.formula, found.parameters);
}

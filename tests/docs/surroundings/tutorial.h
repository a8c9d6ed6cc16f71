enum { FITS = 10000, POINTS = 16 };
extern float curves[FITS][POINTS];

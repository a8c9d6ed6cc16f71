extern optgpu_amp_scaler *scaler, *resumed;
extern int64_t n;
extern uint16_t *scaled;
extern float *gradient;

void compute_gradient(double scale, uint16_t *scaled);
void take_step(const float *gradient);

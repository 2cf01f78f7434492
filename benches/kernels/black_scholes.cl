// The normal distribution, by a logistic approximation.
float normal(float d) { return 1.0f / (1.0f + exp(-d * (1.5976f + 0.070566f * d * d))); }

kernel void black_scholes(global float *calls, global const float *prices,
                          global const float *strikes, global const float *years, float rate,
                          float volatility) {
  int i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d = (log(prices[i] / strikes[i]) + rate * years[i]) / spread + 0.5f * spread;
  calls[i] = prices[i] * normal(d) - strikes[i] * exp(-rate * years[i]) * normal(d - spread);
}

// arch: sm_80
// owners: f0=2 f1=2 f2=2 f3=2 f4=2 f5=2 f6=2 f7=2 f8=2 g0=2 g1=2 g2=2 g3=2 g4=2 g5=2 g6=2 g7=2 g8=2
// others: f0=4 f1=2 f2=2 f5=2 g0=2 rho=4 temp=4 ux=4 uy=4 cell=1 step=1 flow=2 heat=2 steps=1 omega=2
#define DIRECTIONS(X) \
  X(0, 0, 0, 4. / 9) X(1, 1, 0, 1. / 9) X(2, 0, 1, 1. / 9) X(3, -1, 0, 1. / 9) X(4, 0, -1, 1. / 9) \
  X(5, 1, 1, 1. / 36) X(6, -1, 1, 1. / 36) X(7, -1, -1, 1. / 36) X(8, 1, -1, 1. / 36)
#define NCELLS 65536
#define RELAX(f, density, cx, cy, w) f += omega * (w * density * (1. + 3. * (cx * ux + cy * uy)) - f)
#define STORE(i, cx, cy, w) flow[i * NCELLS + cell] = f##i; heat[i * NCELLS + cell] = g##i;

extern "C" __global__ void collide(double *flow, double *heat, int steps, double omega)
{
  const int cell = blockDim.x*blockIdx.x + threadIdx.x;
  double f0 = flow[cell], f1 = flow[NCELLS+cell], f2 = flow[2*NCELLS+cell];
  double f3 = flow[3*NCELLS+cell];
  double f4 = flow[4*NCELLS+cell];
  double f5 = flow[5*NCELLS+cell];
  double f6 = flow[6*NCELLS+cell];
  double f7 = flow[7*NCELLS+cell];
  double f8 = flow[8*NCELLS+cell];
  double g0, g1, g2, g3, g4, g5, g6, g7, g8;
  g0 = heat[cell];
  g1 = heat[NCELLS+cell];
  g2 = heat[2*NCELLS+cell];
  g3 = heat[3*NCELLS+cell];
  g4 = heat[4*NCELLS+cell];
  g5 = heat[5*NCELLS+cell]; g6 = heat[6*NCELLS+cell];
  g7 = heat[7*NCELLS+cell]; g8 = heat[8*NCELLS+cell];
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    const double rho = f0 + f1 + f2 + f3 + f4 + f5 + f6 + f7 + f8;
    const double temp = g0 + g1 + g2 + g3 + g4 + g5 + g6 + g7 + g8;
    const double ux = f1 - f3 + f5 - f6 - f7 + f8;
    const double uy = f2 - f4 + f5 + f6 - f7 - f8;
    RELAX(f0, rho, 0, 0, 4./9);
    RELAX(f1, rho, 1, 0, 1./9);
    RELAX(f2, rho, 0, 1, 1./9);
    RELAX(f3, rho, -1, 0, 1./9);
    RELAX(f4, rho, 0, -1, 1./9);
    RELAX(f5, rho, 1, 1, 1./36);
    RELAX(f6, rho, -1, 1, 1./36);
    RELAX(f7, rho, -1, -1, 1./36);
    RELAX(f8, rho, 1, -1, 1./36);
    RELAX(g0, temp, 0, 0, 4./9);
    RELAX(g1, temp, 1, 0, 1./9);
    RELAX(g2, temp, 0, 1, 1./9);
    RELAX(g3, temp, -1, 0, 1./9);
    RELAX(g4, temp, 0, -1, 1./9);
    RELAX(g5, temp, 1, 1, 1./36);
    RELAX(g6, temp, -1, 1, 1./36);
    RELAX(g7, temp, -1, -1, 1./36);
    RELAX(g8, temp, 1, -1, 1./36);
  }
  DIRECTIONS(STORE)
}

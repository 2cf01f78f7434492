// A random kernel with goto loops, whose valid SPIR-V crashes the compiler of NVIDIA's driver 580.
// expect: 0x625884a8
// global: 48
// local: 16
// out: 384

typedef union { uchar b[16]; ushort h[8]; uint w[4]; ulong d[2]; uint4 v; } U;
typedef struct  { ushort m0[2]; int m1[1]; uchar2 m2[1]; uint2 m3[2]; } S;
constant short table[11] = {32754, -19815, 18952, 2017, 32319, -7998, 14251, 14539, 15123, -11610, -26863};
#define BUMP(g) { (g)->b[j] += z; y ^= (g)->w[0]; }
#ifdef __opencl_c_generic_address_space
#define EITHER(test, a, b) U *g = test ? (U *)a : (U *)b; BUMP(g)
#else
#define EITHER(test, a, b) if (test) BUMP(a) else BUMP(b)
#endif
__attribute__((noinline)) uint4 f0(uint x, global const uint *in, S *s, S t) {
uint fuel = 0, i0 = 0, i1 = 0, i2 = 0, y = x * 77 + 1, z = ~x, *p = &y;
int2 v0 = convert_int2(((int2)((int)0x62e1626f8d4c0c8bul)) % -((((int2)((int)0x4bd579ea3690f1ful)) & (int)63) + (int)2));
short4 v1 = convert_short4(convert_short4(select(((short4)((short)s->m0[1])), ((short4)((short)t.m0[0])), convert_short4((t.m3[0]).s1100))) | convert_short4((v0).s1101));
uint v2 = convert_uint((t.m3[1]).s1);
long a[2] = {((long)(convert_long(popcount(convert_long((v1).s2))) ^ convert_long_sat(x))), ((long)(convert_long_sat(x) & convert_long((s->m3[1]).s1)))};
U u; u.v = convert_uint4(convert_int4(ceil(convert_float4(convert_char4(convert_uint4_sat(v1))) * convert_float4(convert_char4(((uint4)((uint)0x1ul)))) * 0.25f - convert_float4(convert_char4(convert_uint4_sat(v1))))));
L0:;
u.h[((uint)(convert_uint(convert_uint((t.m2[0]).s1)) - convert_uint(convert_uint(x)))) % 8] = ((ushort)(convert_uint(((ushort)(max(convert_ushort(in[59]), ((ushort)((ushort)0x20ul)))))) + convert_uint(((ushort)(convert_ushort((t.m3[0]).s1) ^ convert_ushort(i1))))));
if (((convert_char(t.m1[0]) & 2) != 0)) {
if (any(((ulong4)((ulong)s->m0[0])) < convert_ulong4_sat((v0).s0110))) {
{ uint3 w = vload3(0, u.w + 1); w[x % 3] = y; z += w[1 % 3]; }
if (((convert_int_sat(s->m0[1]) & 1) != 0)) return convert_uint4(((uint4)((uint)(*p))) / (uint)10);
{ uint j = 0; EITHER((convert_ulong((t.m3[0]).s0) != ((ulong)((ulong)0xf88394ce463a8e24ul))), &u, &u) };
} else {
p = (convert_char(s->m0[0]) > convert_char((u.v).s3)) ? &z : &u.w[convert_uint(s->m1[0]) % 4];
s->m1[0] = ((int)(select(((int)(convert_uint(convert_int_sat(v2)) + convert_uint(convert_int_sat(u.h[1])))), convert_int(v2), ((int)(convert_int(s->m0[0]) >> (int)12)))));
if ((convert_uchar(v2) < convert_uchar_sat((u.v).s3)) && fuel++ < 12) goto L0;
}
} else {
switch (convert_uint((*p)) % 9) {
case 1: {
v1 ^= ((short4)((short)0xe38d271f7a8a83eeul));
v0.s0 = ((int)(convert_uint(convert_int((*p))) * convert_uint(((int)((int)0xcul)))));
u.w[1] ^= ((uint)(convert_uint(convert_uint((v0).s1)) + convert_uint(convert_uint(a[0]))));
} break;  // case
case 2: case 7: {
s->m2[0] ^= convert_uchar2(((uchar2)((uchar)v2)) / ((((uchar2)((uchar)table[3])) & (uchar)63) + (uchar)2));
u.d[((uint)(convert_uint(convert_uint_sat((v0).s1)) - convert_uint(convert_uint((s->m2[0]).s0)))) % 2] = ((ulong)(convert_ulong(clz(((ulong)((ulong)0x8000000000000000ul)))) ^ convert_ulong(u.d[1])));
if (((convert_uint(t.m1[0]) & 32) != 0) && fuel++ < 12) goto L0;
}
default: {
if ((convert_char((v0).s0) >= ((char)((char)0x1cul))) && fuel++ < 12) goto L0;
t.m0[((uint)(convert_uint_sat((v0).s0) / ((((uint)((uint)0xfffffffffffffffful)) & (uint)63) + (uint)2))) % 2] = ((ushort)(convert_uint(convert_ushort((t.m3[1]).s1)) + convert_uint(convert_ushort_sat(a[0]))));
} break;  // case
case 5: {
if (all(convert_short4((t.m3[0]).s0010) < ((short4)((short)u.b[9]))) && fuel++ < 12) goto L0;
s->m2[0] ^= convert_uchar2(((uchar2)((uchar)table[7])) ^ convert_uchar2((u.v).s02));
if ((convert_char((t.m3[0]).s1) >= ((char)((char)0x7ful))) && fuel++ < 12) goto L0;
} break;  // case
}
if (((convert_char(u.d[0]) < ((char)((char)0xfffffffffffffffful))) || (convert_int(u.d[0]) > convert_int(y))) && fuel++ < 12) goto L0;
u.d[0] ^= convert_ulong_sat((v1).s3);
}
t.m0[((uint)(min(((uint)((uint)0x652f8b519441a1cul)), convert_uint(u.b[8])))) % 2] = ((ushort)(convert_int(floor(convert_float(convert_char(convert_ushort(u.b[4]))) * convert_float(convert_char(convert_ushort(s->m1[0]))) * 0.25f - convert_float(convert_char(convert_ushort(u.b[4])))))));
s->m3[((uint)(convert_uint(((uint)((uint)0x7ffffffful))) << convert_uint(convert_uint(in[542])))) % 2] = convert_uint2(((uint2)((uint)i0)) ^ ((uint2)((uint)t.m0[1])));
x = x * 33 + (uint)s->m0[convert_uint((v1).s1) % 2];
x = x * 33 + (uint)s->m1[0];
x = x * 33 + (uint)s->m2[0].s1;
x = x * 33 + (uint)s->m3[convert_uint((s->m3[1]).s0) % 2].s1;
x = x * 33 + (uint)t.m0[1];
x = x * 33 + (uint)t.m1[0];
x = x * 33 + (uint)t.m2[0].s1;
x = x * 33 + (uint)t.m3[((uint)((uint)0xaul)) % 2].s1;
x = x * 33 + (uint)x;
x = x * 33 + (uint)v0.s1;
x = x * 33 + (uint)v0.s1;
x = x * 33 + (uint)v1.s0;
x = x * 33 + (uint)v1.s3;
x = x * 33 + (uint)v2;
x = x * 33 + (uint)v2;
x = x * 33 + (uint)a[convert_uint(y) % 2] + (uint)(a[convert_uint(y) % 2] >> 32);
x = x * 33 + (uint)u.b[convert_uint_sat((s->m3[1]).s1) % 16];
x = x * 33 + (uint)u.h[convert_uint(a[1]) % 8];
x = x * 33 + (uint)u.w[convert_uint(i0) % 4];
x = x * 33 + (uint)u.d[convert_uint((*p)) % 2] + (uint)(u.d[convert_uint((*p)) % 2] >> 32);
x = x * 33 + (uint)u.v.s0;
x = x * 33 + (uint)y;
x = x * 33 + (uint)z;
x = x * 33 + (uint)(*p);
return convert_uint4(convert_int4(ceil(convert_float4(convert_char4(((uint4)((uint)0x1ul)))) * convert_float4(convert_char4(((uint4)((uint)i1)))) * 0.25f - convert_float4(convert_char4(((uint4)((uint)0x1ul))))))) ^ (uint)x; }

kernel void test(global uint *out, global const uint *in) {
local U shared[16]; local uint total;
uint id = get_local_id(0), group = get_group_id(0), x = in[get_global_id(0)], u0 = 0, u1 = 0, jumps = 0;
global U *mine = (global U *)out + 2 * get_global_id(0); S t = {0}, other = {0}, *s = &other;
shared[id].v = x; if (id == 0) total = 0; barrier(CLK_LOCAL_MEM_FENCE);
uint fuel = 0, i0 = 0, i1 = 0, i2 = 0, y = x * 77 + 1, z = ~x, *p = &y;
char4 v0 = ((char4)((char)in[576]));
ulong v1 = convert_ulong_sat(x);
uint v2 = convert_uint(v1);
uchar a[9] = {((uchar)(((uchar)((uchar)0x1ul)) ^ convert_uchar(in[348]))), ((uchar)(((((ushort)((ushort)0xfffffffffffffffful)) & 4) != 0) ? ((uchar)((uchar)0x7ful)) : convert_uchar(id)))};
U u; u.v = convert_uint4(((uint4)((uint)0x15ul)) / (uint)52);
if (in[group * 7 + u0 * 3 + u1 + jumps + 82] >> 20 & 1 && jumps++ < 3) goto G1;
switch (((uint)(hadd(((uint)((uint)0x1ul)), convert_uint(t.m0[1])))) % 9) {
case 1: {
{ uint r = f0(convert_uint_sat(v1), in, s, t).y; z += r; }
s->m1[0] ^= ((int)(convert_uint(convert_int_sat(z)) * convert_uint(convert_int(s->m1[0]))));
if (any(((char4)((char)i1)) < ((char4)((char)v1)))) t = *s; else *s = t;
}
default: {
p = (convert_uint((mine->v).s2) > convert_uint(s->m1[0])) ? &z : &u.w[1];
L1:;
{ uint r = f0(((uint)(convert_uint(convert_uint((v0).s2)) - convert_uint(convert_uint_sat(v2)))), in, s, t).y; z += r; }
} break;  // case
case 4: {
v2 = ((uint)(convert_uint(abs(convert_uint(i1))) ^ ((uint)((uint)0xe8f9b3795ec39328ul))));
u.w[((uint)(convert_uint(i0) ^ convert_uint((mine->v).s3))) % 4] ^= convert_uint(convert_int((s->m2[0]).s0));
} break;  // case
case 5: {
v2 ^= convert_uint(mine->b[1]);
if ((((uchar)((uchar)0x80ul)) == convert_uchar(mine->w[3])) && fuel++ < 12) goto L3;
}
}
v0.s2 = ((char)(convert_uint(convert_char_sat(u.b[14])) + convert_uint(((char)((char)0x80ul)))));
L2:;
L3:;
L4:;
u.v.s0 = ((uint)(convert_int(convert_short(convert_uint(shared[id].h[5]))) * -77 + convert_int(convert_short(convert_uint((*p))))));
for (i0 = 0; i0 < convert_uint(v1) % 6; i0++) {
for (i1 = 0; i1 < 1; i1++) {
if (((convert_uint(s->m0[1]) & 8) != 0)) {
u.v ^= ((uint4)((uint)v1));
}
for (i2 = 0; i2 < 2; i2++) {
t.m0[((uint)(convert_uint(convert_uint(shared[id].w[0])) - convert_uint(convert_uint(in[120])))) % 2] ^= ((ushort)((ushort)0x4ul));
}
u.v ^= convert_uint4(convert_uint4(sub_sat(((uint4)((uint)shared[id].d[0])), ((uint4)((uint)mine->w[0])))) >> (uint)63);
}
do {
v2 ^= convert_uint((t.m3[convert_uint(y) % 2]).s0);
if ((convert_int(table[9]) > convert_int_sat(mine->w[2]))) {
v1 = convert_ulong(table[4]);
if (any(convert_char4(mine->v) < ((char4)((char)v2)))) continue;
}
vstore4(vload4(0, mine[0].b + 0) + (uchar)x, 1, mine[0].b + 3);
} while (((convert_int(v1) & 4) != 0) && fuel++ < 12);  // loop
if (((convert_int((v0).s3) & 1) != 0)) {
v2 = convert_uint(in[439]);
(*p) = ((uint)(convert_uint(convert_uint((*p))) * convert_uint(convert_uint((t.m2[0]).s0))));
y = convert_uint(table[5]);
}
}
s->m3[((uint)(convert_uint(convert_uint(table[3])) << convert_uint(convert_uint(z)))) % 2].s0 = convert_uint(table[convert_uint((t.m3[0]).s1) % 11]);
G0:;
mine->w[1] ^= convert_uint_sat((*p));
v0 = convert_char4(convert_uchar4(((char4)((char)i1))) - convert_uchar4(((char4)((char)0x0ul))));
L5:;
L6:;
G1:;
x = x * 33 + (uint)x;
x = x * 33 + (uint)v0.s2;
x = x * 33 + (uint)v0.s2;
x = x * 33 + (uint)v1 + (uint)(v1 >> 32);
x = x * 33 + (uint)v1 + (uint)(v1 >> 32);
x = x * 33 + (uint)v2;
x = x * 33 + (uint)v2;
x = x * 33 + (uint)a[3];
x = x * 33 + (uint)u.b[convert_uint(s->m0[0]) % 16];
x = x * 33 + (uint)u.h[4];
x = x * 33 + (uint)u.w[convert_uint(i1) % 4];
x = x * 33 + (uint)u.d[convert_uint(t.m1[0]) % 2] + (uint)(u.d[convert_uint(t.m1[0]) % 2] >> 32);
x = x * 33 + (uint)u.v.s2;
x = x * 33 + (uint)y;
x = x * 33 + (uint)z;
x = x * 33 + (uint)(*p);
x = x * 33 + (uint)s->m0[1];
x = x * 33 + (uint)s->m1[0];
x = x * 33 + (uint)s->m2[0].s0;
x = x * 33 + (uint)s->m3[convert_uint(shared[id].h[2]) % 2].s0;
x = x * 33 + (uint)t.m0[1];
x = x * 33 + (uint)t.m1[0];
x = x * 33 + (uint)t.m2[0].s0;
x = x * 33 + (uint)t.m3[convert_uint(t.m0[0]) % 2].s0;
x = x * 33 + (uint)mine->b[convert_uint(t.m0[1]) % 16];
x = x * 33 + (uint)mine->h[((uint)((uint)0x26ul)) % 8];
x = x * 33 + (uint)mine->w[0];
x = x * 33 + (uint)mine->d[convert_uint((mine->v).s2) % 2] + (uint)(mine->d[convert_uint((mine->v).s2) % 2] >> 32);
x = x * 33 + (uint)mine->v.s3;
x = x * 33 + (uint)shared[id].b[convert_uint((v0).s0) % 16];
x = x * 33 + (uint)shared[id].h[0];
x = x * 33 + (uint)shared[id].w[1];
x = x * 33 + (uint)shared[id].d[((uint)((uint)0xfffffffffffffffful)) % 2] + (uint)(shared[id].d[((uint)((uint)0xfffffffffffffffful)) % 2] >> 32);
x = x * 33 + (uint)shared[id].v.s0;
mine[1].w[0] = x; }

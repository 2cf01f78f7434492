// A work-item writes 1, or the line of its last failed check.

#define START uint verdict = 1
#define FINISH out[get_global_id(0)] = verdict
#define CHECK(condition) verdict = (condition) ? verdict : __LINE__

// Hides a value from the optimiser.
#define V(x) ({ volatile __typeof__(x) hidden = x; hidden; })

// Tells the zeros apart.
#define SAME(x, y) CHECK(as_uint((float)(x)) == as_uint((float)(y)))
#define SAME_DOUBLE(x, y) CHECK(as_ulong((double)(x)) == as_ulong((double)(y)))
#define NEAR(x, y, bound) CHECK(fabs((x) - (y)) <= (bound))
#define EQUAL_LANES(x, y) CHECK(all((x) == (y)))

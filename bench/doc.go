// Package bench measures the built programs. It has only benchmarks, which
// the script beside it runs. Each repeats its own work, and reports its own units.
package bench

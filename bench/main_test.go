package bench

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func newStage(b *testing.B) *testenv.Env {
	b.Helper()
	programs, err := testenv.Build(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	s := testenv.New(context.WithoutCancel(b.Context()), programs, b.TempDir(), githubsim.Options{})
	b.Cleanup(s.GitHub.Close)
	b.ReportMetric(0, "ns/op") // which would be that of the set-up
	return s
}

// rival returns the path of a program that stateward is compared with.
func rival(b *testing.B, name string) string {
	b.Helper()
	dir := os.Getenv("STATEWARD_RIVALS")
	if dir == "" {
		b.Skip("STATEWARD_RIVALS is not set; use bench/run")
	}
	return filepath.Join(dir, "node_modules", ".bin", name)
}

// A program makes the command for one run.
type program func() *exec.Cmd

func in(s *testenv.Env, name string, args ...string) program {
	return func() *exec.Cmd { return s.Command(name, args...) }
}

// race runs programs in turn, and returns the median of each one's time in milliseconds.
func race(b *testing.B, programs ...program) []float64 {
	b.Helper()
	const rounds = 21
	times := make([][]float64, len(programs))
	for range rounds {
		for i, p := range programs {
			cmd, started := p(), time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%s: %v\n%.2000s", cmd, err, out)
			}
			times[i] = append(times[i], time.Since(started).Seconds()*1000)
		}
	}
	medians := make([]float64, len(programs))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// peak returns the most memory that five runs of a program take, in MB.
// A child of this process would start with this one's peak, so GNU time stands between.
func peak(b *testing.B, s *testenv.Env, args ...string) (most float64) {
	b.Helper()
	file := filepath.Join(b.TempDir(), "peak")
	for range 5 {
		err := s.Command("time", append([]string{"--format=%M", "--output=" + file}, args...)...).Run()
		data, _ := os.ReadFile(file)
		if err != nil {
			b.Fatal(err, string(data))
		}
		most = max(most, megabytes(b, string(data)))
	}
	return most
}

// megabytes converts the number of KiB that a text starts with.
func megabytes(b *testing.B, text string) float64 {
	b.Helper()
	kib, err := strconv.ParseFloat(strings.Fields(text)[0], 64)
	if err != nil {
		b.Fatal(err)
	}
	return kib * 1024 / 1e6
}

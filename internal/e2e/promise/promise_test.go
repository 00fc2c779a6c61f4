package promise

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed, if -histories is given")
	histories = flag.Uint64("histories", 0, "play this many histories in place of the fixed seeds")
	shrink    = flag.Bool("shrink", false, "leave out every step that a failure does not need")
	stories   = flag.Bool("stories", false, "log the steps of the histories that pass, too")
)

// fixedSeeds are played by default. They are chosen so that .ci/mutate passes and no count is zero.
var fixedSeeds = []uint64{
	166, 2000, 1997, 115, 187, 196, // Each of these catches one rule, in the order of the rules.
	84, 127, 131, 132, 150, 154, 164, 165, 176, 191, 195,
	10010, 10049, 10053, // These play task lists, and the owner's /reject.
}

// What the histories count, besides each move by its name.
const (
	countMerges       = "merges"
	countOwnersMerged = "owner's changes merged"
	countRefused      = "forgeries refused"
	countWithdrawn    = "withdrawn changes refused"
	countRejected     = "changes rejected"
	countHonest       = "honest pull requests passed"
	countSynced       = "conflicts synced"
	countWaysOut      = "ways out checked"
)

func TestPromise(t *testing.T) {
	seeds := fixedSeeds
	if *histories > 0 {
		seeds = nil
		for i := range *histories {
			seeds = append(seeds, *firstSeed+i)
		}
	}

	var mu sync.Mutex
	played, counts := 0, make(map[string]int)
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				h := play(t, seed, nil)
				if h.failure != "" {
					t.Error(shortest(t, h).report())
				} else if *stories {
					t.Logf("the history of seed %d (%s):\n%s", seed, h.format.name, h.numberedStory())
				}
				mu.Lock()
				defer mu.Unlock()
				played++
				for name, n := range h.counts {
					counts[name] += n
				}
			})
		}
	})

	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&table, "%6d %s\n", counts[name], name)
	}
	t.Logf("%d histories:\n%s", played, &table)
	if played < len(fixedSeeds) {
		return // A few chosen histories need not exercise everything.
	}
	for _, name := range wantedCounts() {
		if counts[name] == 0 {
			t.Errorf("the histories have no %q; choose other seeds", name)
		}
	}
}

// wantedCounts returns the counts that may not be zero.
func wantedCounts() []string {
	names := []string{countMerges, countOwnersMerged, countRefused, countWithdrawn, countRejected, countHonest, countSynced, countWaysOut}
	for _, f := range formats {
		names = append(names, countMerges+" in "+f.name, countRefused+" in "+f.name)
	}
	for _, m := range moves {
		names = append(names, "move: "+m.name)
	}
	return names
}

// shortest returns a failed history without the steps that it can fail without, if -shrink asks for that.
func shortest(t *testing.T, h *history) *history {
	if !*shrink {
		return h
	}
	for i := range slices.Backward(h.steps) {
		if i >= len(h.steps) || len(h.steps) == 1 {
			continue
		}
		without := slices.Delete(slices.Clone(h.steps), i, i+1)
		if shorter := play(t, h.seed, without); shorter.failure != "" {
			h = shorter
		}
	}
	return h
}

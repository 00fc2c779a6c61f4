package andon

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

func TestMergeLeavesOutWhatOneSideTookBack(t *testing.T) {
	const (
		start   = "# Log\n\n### Pass 1 (cycle 1) -- 2026-11-02T10:00:00Z\n- stage: parse\n"
		skipped = "\n### Skipped by the owner: store-utc\n- reason: agreed in the chat\n"
		goesOn  = "\n### Pass 2 (cycle 1) -- 2026-11-02T11:00:00Z\n- stage: store\n"
	)
	for name, tt := range map[string]struct{ other, want string }{
		"taken back":     {start, start + goesOn},
		"edited":         {start + strings.Replace(skipped, "chat", "call", 1), ""},
		"a pass removed": {"# Log\n" + skipped, ""},
	} {
		for _, otherIsTrunk := range []bool{true, false} {
			merged, err := Format{}.MergeFile(contract.FileMerge{
				Base: []byte(start + skipped), Ours: []byte(start + skipped + goesOn), Theirs: []byte(tt.other), TheirsIsTrunk: otherIsTrunk,
			})
			if err != nil || string(merged.Data) != tt.want {
				t.Errorf("%s, on the trunk: %t: got %q and %v, want %q", name, otherIsTrunk, merged.Data, err, tt.want)
			}
		}
	}
}

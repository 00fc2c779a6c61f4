package conformance

import "testing"

// A snapshot is usable only if it has a time.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"generated_at": "2026-12-01T00:00:00+00:00", "frameworks": {"a": {"keys_diff": {"missing_upstream": ["b"]}}, "c": null}}`))
	f.Add([]byte("\ufeff{\"generated_at\": 5}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s := Parse(data); s.invalid == "" && (s.generated.IsZero() || s.GeneratedAt == nil) {
			t.Errorf("%q is usable as %+v", data, s)
		}
	})
}

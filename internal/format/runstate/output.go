package runstate

import "github.com/stateward/stateward/internal/format/textfile"

// An output is a file with front matter that names its run.
type output struct {
	path string
	data []byte
	mapping
	fault error // why it has no front matter
}

// runKey is the key by which a review names its run.
const runKey = "analysis-run"

func (o output) runID() string { return o.text(runKey) }

func newOutput(file string, data []byte) output {
	text, err := textfile.Parse(data)
	if err != nil {
		return output{path: file, data: data, fault: err}
	}
	front, err := frontMatter(text)
	return output{path: file, data: data, mapping: front, fault: err}
}

// pinKeys are those by which a review pins a tracked file. Each has a partner that ends in -sha256.
var pinKeys = []string{"analysis-result", "analysis-artifact"}

func (o output) pin(key string) Pin { return Pin{o.text(key), o.text(key + "-sha256")} }

package runner

import (
	"fmt"
	"slices"
	"strings"
)

// parseOutputs adds the entries of a GITHUB_OUTPUT file to outputs. An entry is
// NAME=VALUE, or NAME<<DELIMITER followed by lines and then the delimiter.
func parseOutputs(file string, outputs map[string]string) error {
	for lines := strings.Split(file, "\n"); len(lines) > 0; {
		line := lines[0]
		lines = lines[1:]
		if line == "" {
			continue
		}
		if name, value, ok := strings.Cut(line, "="); ok && name != "" && !strings.Contains(name, "<<") {
			outputs[name] = value
			continue
		}
		name, delimiter, _ := strings.Cut(line, "<<")
		if name == "" || delimiter == "" {
			return fmt.Errorf("GITHUB_OUTPUT: invalid line %q", line)
		}
		end := slices.Index(lines, delimiter)
		if end < 0 {
			return fmt.Errorf("GITHUB_OUTPUT: %s lacks its closing delimiter %q", name, delimiter)
		}
		outputs[name] = strings.Join(lines[:end], "\n")
		lines = lines[end+1:]
	}
	return nil
}

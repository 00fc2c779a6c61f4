package state_test

import (
	"go/build"
	"strings"
	"testing"
)

func TestPublicPackagesImportNothingInternal(t *testing.T) {
	for _, dir := range []string{"../schema", "../state", "../render"} {
		pkg, err := build.ImportDir(dir, 0)
		must(t, err)
		for _, path := range pkg.Imports {
			if strings.Contains(path, "/internal") {
				t.Errorf("%s imports %s", pkg.Name, path)
			}
		}
	}
}

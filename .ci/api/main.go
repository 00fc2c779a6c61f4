// Api fails if the public Go packages have changed in a way that breaks code
// written for the release.
//
// The release's declarations are kept as Go source in released.txtar, and are
// type-checked on each run. So the check needs no git history, and does not
// depend on the compiler's version. This is a module of its own, so that
// stateward's users do not inherit its requirements.
//
//	go run -C .ci/api .               compare today's packages with the release
//	go run -C .ci/api . -record DIR   write released.txtar from a release's source in DIR
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

const (
	module      = "github.com/stateward/stateward"
	archiveFile = "released.txtar"
)

// public lists the public packages, each after those that it imports.
var public = []string{module + "/schema", module + "/state", module + "/render"}

func main() {
	release := flag.String("record", "", "write "+archiveFile+" from the release's source in `DIR`")
	flag.Parse()
	var err error
	if *release != "" {
		err = record(*release)
	} else {
		err = compare("../..")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A packageSet holds packages by their import paths.
type packageSet map[string]*types.Package

// Import implements [types.Importer].
func (s packageSet) Import(importPath string) (*types.Package, error) {
	if s[importPath] == nil {
		return nil, fmt.Errorf("the public packages no longer depend on %s", importPath)
	}
	return s[importPath], nil
}

// load returns the public packages of the module in dir, and all that they depend on.
func load(dir string) (packageSet, error) {
	mode := packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps
	roots, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, public...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(roots) > 0 {
		return nil, errors.New("the public packages do not compile")
	}
	loaded := packageSet{}
	for pkg := range packages.Postorder(roots) {
		loaded[pkg.PkgPath] = pkg.Types
	}
	return loaded, nil
}

// compare returns an error that lists the incompatible changes of the module in dir.
func compare(dir string) error {
	archive, err := txtar.ParseFile(archiveFile)
	if err != nil {
		return err
	}
	loaded, err := load(dir)
	if err != nil {
		return err
	}
	released, today := &apidiff.Module{Path: module}, &apidiff.Module{Path: module}
	for _, importPath := range public {
		today.Packages = append(today.Packages, loaded[importPath])
	}
	files := token.NewFileSet()
	for _, file := range archive.Files {
		syntax, err := parser.ParseFile(files, file.Name, file.Data, 0)
		if err != nil {
			return err
		}
		config := types.Config{Importer: loaded, IgnoreFuncBodies: true}
		pkg, err := config.Check(path.Join(module, path.Dir(file.Name)), files, []*ast.File{syntax}, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", archiveFile, err)
		}
		loaded[pkg.Path()] = pkg // The released packages that follow import this one, not today's.
		released.Packages = append(released.Packages, pkg)
	}
	if len(released.Packages) == 0 {
		return fmt.Errorf("%s holds no package", archiveFile)
	}

	var breaks []error
	for _, change := range apidiff.ModuleChanges(released, today).Changes {
		if !change.Compatible {
			breaks = append(breaks, fmt.Errorf("this breaks the released API: %s", change.Message))
		}
	}
	return errors.Join(breaks...)
}

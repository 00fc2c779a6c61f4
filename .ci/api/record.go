package main

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// record writes the archive from the module in dir, and then checks that module against it.
func record(dir string) error {
	loaded, err := load(dir)
	if err != nil {
		return err
	}
	archive := &txtar.Archive{Comment: []byte("The released Go API, as written by the -record flag. Do not edit it.\n")}
	for _, importPath := range public {
		pkg := loaded[importPath]
		source, err := format.Source([]byte(declarations(pkg)))
		if err != nil {
			return fmt.Errorf("%s: %w", importPath, err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: pkg.Name() + "/api.go", Data: source})
	}
	if err := os.WriteFile(archiveFile, txtar.Format(archive), 0o644); err != nil {
		return err
	}
	return compare(dir)
}

// declarations returns Go source that declares a package's exported names, and the unexported types that they mention.
func declarations(pkg *types.Package) string {
	imports := map[string]bool{}
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		imports[other.Path()] = true
		return other.Name()
	}
	var body strings.Builder
	declared := map[string]bool{}
	for before := -1; before != len(declared); {
		before = len(declared)
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			_, isType := object.(*types.TypeName)
			mentioned := isType && regexp.MustCompile(`\b`+name+`\b`).MatchString(body.String())
			if !declared[name] && (object.Exported() || mentioned) {
				declared[name] = true
				body.WriteString(declaration(object, qualify))
			}
		}
	}
	header := "package " + pkg.Name() + "\n"
	for _, importPath := range slices.Sorted(maps.Keys(imports)) {
		header += fmt.Sprintf("import %q\n", importPath)
	}
	return header + body.String()
}

// declaration returns Go source that declares one object. A type comes with its exported methods.
func declaration(object types.Object, qualify types.Qualifier) string {
	source := types.ObjectString(object, qualify)
	switch object := object.(type) {
	case *types.Const:
		if strings.HasPrefix(object.Type().String(), "untyped ") {
			source = "const " + object.Name()
		}
		source += " = " + object.Val().ExactString()
	case *types.Func:
		source += " {}"
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			for method := range named.Methods() {
				if method.Exported() {
					receiver := types.TypeString(method.Signature().Recv().Type(), qualify)
					signature := strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func")
					source += fmt.Sprintf("\nfunc (%s) %s%s {}", receiver, method.Name(), signature)
				}
			}
		}
	}
	return source + "\n"
}

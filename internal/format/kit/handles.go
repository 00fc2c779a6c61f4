package kit

import (
	"path"

	"github.com/stateward/stateward/internal/contract"
)

// name gives each decision its format and its handle. A handle that is a path loses
// its folders, unless another of the decisions is about a file of the same name.
func (b *bound[Docs]) name(head Docs, decisions []contract.Decision) []contract.Decision {
	pathsByName := make(map[string]map[string]bool)
	for i, d := range decisions {
		handle := contract.AsHandle(b.format.Handle(head, d.Subject))
		decisions[i].Format, decisions[i].Handle = b.description.Name, handle
		name := path.Base(handle)
		if pathsByName[name] == nil {
			pathsByName[name] = make(map[string]bool)
		}
		pathsByName[name][handle] = true
	}
	for i, d := range decisions {
		if name := path.Base(d.Handle); path.Ext(name) != "" && len(pathsByName[name]) == 1 {
			decisions[i].Handle = name
		}
	}
	return decisions
}

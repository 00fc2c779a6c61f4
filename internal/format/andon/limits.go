package andon

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/textfile"
)

// The limits of a ledger.
const (
	maxRecords     = 2000 // in each folder
	maxRecordSize  = 1 << 20
	maxRecordsSize = 32 << 20 // of all records together
	maxLogSize     = 8 << 20
	maxEntries     = 20_000
	maxWires       = 1000 // that the log names
)

// readPastLimit is by what factor the records may exceed their limits and still be read.
// Two branches that each keep to a limit can pass it together, and the change that mends that can then be checked as usual.
const readPastLimit = 2

// codeLimit is the code of a write that would take the ledger past a limit.
const codeLimit = "LIMIT_REACHED"

const (
	retireRemedy  = "move closed gaps and superseded evidence away with `stateward andon retire`"
	shortenRemedy = "remove the oldest passes from it, and ask the owner to confirm that on the pull request"
)

// A listing is the files of a ledger's records, by folder.
type listing map[string][]contract.Entry

// folderNames are the folders of a ledger that hold records.
var folderNames = []string{"stages", "gaps", "evidence"}

func (files listing) paths() []string {
	var paths []string
	for _, folder := range folderNames {
		for _, e := range files[folder] {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// usage returns how much of their limits the records take up.
func (files listing) usage() []kit.Usage {
	var usages []kit.Usage
	var all []contract.Entry
	for _, folder := range folderNames {
		if entries := files[folder]; len(entries) > 0 {
			all = append(all, entries...)
			usages = append(usages, kit.Usage{
				File: entries[len(entries)-1].Path, Subject: folder + "/", Unit: "records",
				Used: len(entries), Limit: maxRecords, Remedy: retireRemedy,
			})
		}
	}
	if all == nil {
		return nil
	}
	size := 0
	for _, e := range all {
		if e.Size <= maxRecordSize { // A larger record is not read, and has an error of its own.
			size += int(e.Size)
		}
	}
	largest := slices.MaxFunc(all, func(a, b contract.Entry) int { return cmp.Compare(a.Size, b.Size) })
	return append(usages, kit.Usage{
		File: largest.Path, Subject: "the ledger", Unit: kit.Bytes, Used: size, Limit: maxRecordsSize,
		Remedy: "shorten its longest records, or " + retireRemedy,
	})
}

// tooMuchToRead returns the usage that keeps the records from being read, if there is one.
func (files listing) tooMuchToRead() (kit.Usage, bool) {
	for _, u := range files.usage() {
		if u.Used > readPastLimit*u.Limit {
			return u, true
		}
	}
	return kit.Usage{}, false
}

// checkRoomFor returns an [*Error] if a file in a folder would add to the records and leave them over a limit.
func (files listing) checkRoomFor(folder string, file contract.Entry) error {
	after := maps.Clone(files)
	others := slices.DeleteFunc(slices.Clone(files[folder]), func(e contract.Entry) bool { return e.Path == file.Path })
	after[folder] = append(others, file)

	usedBefore := make(map[string]int)
	for _, u := range files.usage() {
		usedBefore[u.Subject] = u.Used
	}
	for _, u := range after.usage() {
		if u.IsOver() && u.Used > usedBefore[u.Subject] {
			return refuse(codeLimit, "%s", u.Refusal())
		}
	}
	return nil
}

// logUsage returns how much of its limits the log takes up.
func (l *Ledger) logUsage() []kit.Usage {
	if l.text == nil {
		return nil
	}
	wires := make(map[Wire]bool)
	for _, e := range l.log {
		if e.kind == pass || e.kind == subCycle {
			wires[e.wire()] = true
		}
	}
	usage := func(unit string, used, limit int) kit.Usage {
		return kit.Usage{File: l.LogPath(), Subject: "the log", Unit: unit, Used: used, Limit: limit, Remedy: shortenRemedy}
	}
	return []kit.Usage{
		usage("entries", len(l.log)-1, maxEntries), // The preamble does not count.
		usage("wires", len(wires), maxWires),
		usage("lines", len(l.text.Lines), textfile.MaxLines),
		usage(kit.Bytes, l.text.Size(), maxLogSize),
	}
}

// checkLimits reports a ledger that is near a limit, or whose records are over one.
func (r *review) checkLimits() {
	usages := slices.Concat(r.head.files.usage(), r.head.logUsage())
	r.WarnNearLimits(nearLimit, r.head.Dir, usages)
	if u, over := kit.FirstOver(usages); over {
		r.addLedgerFault(unreadable.At(u.File, 1, "%s", u))
	}
}

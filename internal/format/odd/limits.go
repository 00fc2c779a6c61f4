package odd

import (
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// MaxSize is the size in bytes of the largest state file.
const MaxSize = 1 << 20

const maxLines = 10_000

// maxTotalSize is the size in bytes of the state files of a snapshot, past which no further one is read.
const maxTotalSize = 16 << 20

const shortenRemedy = "remove old rounds of outcomes"

// isFull reports whether the state files that have been read are over their limit together.
func (s *Stored) isFull() bool { return s.keptSize > maxTotalSize }

// tooLarge returns the problem of state files that are over their limit together, at the file that took them past it.
func tooLarge(file string) contract.Problem {
	return tooMany.At(file, 1, "the ODD state files have over %d MiB together; "+
		"%s, or list the files of finished runs under exclude in the configuration", maxTotalSize>>20, shortenRemedy)
}

// usage returns how much of its limits the file takes up.
func (f *File) usage() []kit.Usage {
	return []kit.Usage{
		{File: f.Path, Subject: "the file", Unit: "lines", Used: len(f.text.Lines), Limit: maxLines, Remedy: shortenRemedy},
		{File: f.Path, Subject: "the file", Unit: kit.Bytes, Used: f.text.Size(), Limit: MaxSize, Remedy: shortenRemedy},
	}
}

// checkLimits returns a [*contract.Refusal] if a change has made the file too long to be read again.
func (f *File) checkLimits() error {
	if u, over := kit.FirstOver(f.usage()); over {
		return contract.Refuse("%s: %s", f.Path, u.Refusal())
	}
	return nil
}

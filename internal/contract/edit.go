package contract

import "strings"

// An Edit gives a file new content, creating it if need be, or removes it.
type Edit struct {
	Path   string // no part of it is a symbolic link
	Data   []byte
	Remove bool // the file exists, and must go
}

// Append returns the edit that adds a paragraph to a text file, with the line ends that it has.
func Append(path string, old []byte, lines ...string) Edit {
	text, eol := string(old), "\n"
	if strings.Contains(text, "\r\n") {
		eol = "\r\n"
	}
	for text != "" && !strings.HasSuffix(text, eol+eol) {
		text += eol
	}
	return Edit{Path: path, Data: []byte(text + strings.Join(lines, eol) + eol)}
}

package bare

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Commit is a parsed commit.
type Commit struct {
	SHA       string
	Tree      string
	Parents   []string
	Author    Ident
	Committer Ident
	Signature string
	Message   string // without its final newline
}

// An Ident says who made a commit, and when.
type Ident struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

var identDelimiters = strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "")

func (id Ident) encode() string {
	return fmt.Sprintf("%s <%s> %d +0000", identDelimiters.Replace(id.Name), identDelimiters.Replace(id.Email), id.Date.Unix())
}

func parseIdent(s string) Ident {
	name, rest, _ := strings.Cut(s, " <")
	email, rest, _ := strings.Cut(rest, "> ")
	stamp, _, _ := strings.Cut(rest, " ")
	seconds, _ := strconv.ParseInt(stamp, 10, 64) // Like git, read a bad date as the epoch.
	return Ident{Name: name, Email: email, Date: time.Unix(seconds, 0).UTC()}
}

// Commit adds a commit and returns its id. It ignores c.SHA.
func (b *Batch) Commit(c Commit) string {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	data = fmt.Appendf(data, "author %s\ncommitter %s\n", c.Author.encode(), c.Committer.encode())
	if c.Signature != "" {
		data = fmt.Appendf(data, "gpgsig %s\n", strings.ReplaceAll(strings.TrimSpace(c.Signature), "\n", "\n "))
	}
	data = fmt.Appendf(data, "\n%s\n", strings.TrimRight(c.Message, "\n"))
	return b.add("commit", data)
}

// WriteCommit stores one commit and returns its id.
func (r *Repo) WriteCommit(c Commit) string {
	b := r.NewBatch()
	sha := b.Commit(c)
	b.Flush()
	return sha
}

// Commit returns a commit, which must exist.
func (r *Repo) Commit(sha string) Commit {
	if c, ok := r.commits[sha]; ok {
		return c
	}
	headers, message, _ := strings.Cut(string(r.Read(sha)), "\n\n")
	c := Commit{SHA: sha, Message: strings.TrimRight(message, "\n")}

	// A line that starts with a space continues the header before it.
	for header := range strings.SplitSeq(strings.ReplaceAll(headers, "\n ", "\x00"), "\n") {
		switch key, value, _ := strings.Cut(header, " "); key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		case "author":
			c.Author = parseIdent(value)
		case "committer":
			c.Committer = parseIdent(value)
		case "gpgsig":
			c.Signature = strings.ReplaceAll(value, "\x00", "\n")
		}
	}
	r.commits[sha] = c
	return c
}

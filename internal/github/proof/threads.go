package proof

import (
	"cmp"
	"context"
	"slices"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// maxMergedIn is how many pull requests that were merged into a branch are read. If there
// are more, none of them counts, since one that is left out could hold the owner's latest word.
const maxMergedIn = 30

// A thread is the conversation of an issue or a pull request.
type thread struct {
	number   int
	comments []comment
	replies  []receipt.Reply // by any bot

	head    string           // the branch of a pull request, if it is known
	history *api.PullHistory // nil for an issue, and until it is read
	edited  map[int64]bool   // as far as GitHub has said
}

// A comment is a comment with its thread, and with what it asks for.
type comment struct {
	api.Comment
	thread *thread
	script command.Script // empty for a bot's comment
}

// replies returns the replies to the comment in its own thread.
func (c comment) replies() []receipt.Reply {
	return slices.DeleteFunc(slices.Clone(c.thread.replies), func(r receipt.Reply) bool { return r.Comment != c.ID })
}

func (t *thread) find(id int64) (comment, bool) {
	i := slices.IndexFunc(t.comments, func(c comment) bool { return c.ID == id })
	if i < 0 {
		return comment{}, false
	}
	return t.comments[i], true
}

// readThread returns a thread with its comments. It asks GitHub only once.
func (s *search) readThread(ctx context.Context, number int) (*thread, error) {
	if t := s.threads[number]; t != nil {
		return t, nil
	}
	comments, err := s.github.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	t := &thread{number: number, replies: receipt.Find(comments), edited: make(map[int64]bool)}
	for _, c := range comments {
		t.comments = append(t.comments, s.parse(t, c))
	}
	t.comments = saidBefore(t.comments, s.before)
	for _, r := range t.replies {
		s.learnList(r.Confirmation.List())
	}
	s.threads[number] = t
	return t, nil
}

func (s *search) parse(t *thread, c api.Comment) comment {
	parsed := comment{Comment: c, thread: t}
	if !c.User.IsBot() {
		parsed.script = s.language.Parse(c.Body)
	}
	return parsed
}

// readHistory reads the history of a pull request. Given its branch, that includes the related pull requests.
//
// A trusted branch has no related ones: what was merged into it has been judged.
func (s *search) readHistory(ctx context.Context, t *thread, head string) error {
	if t.history != nil && (head == "" || head == t.head) {
		return nil
	}
	t.head = head
	if slices.Contains(s.trusted, head) {
		head = ""
	}
	history, err := s.github.PullHistory(ctx, t.number, head)
	if err != nil {
		return err
	}
	t.history = &history
	for _, item := range history.Timeline {
		if !item.Deleted {
			t.edited[item.CommentID] = item.Edited
		}
	}
	return s.rereadCarriedOut(ctx, t)
}

// readPull reads the pull request to be proven, and those that are related to it.
func (s *search) readPull(ctx context.Context, number int, head string) error {
	pull, err := s.readThread(ctx, number)
	if err != nil {
		return err
	}
	if head == "" {
		found, err := s.github.Pull(ctx, number)
		if err != nil {
			return err
		}
		head = found.Head
	}
	if err := s.readHistory(ctx, pull, head); err != nil {
		return err
	}
	s.closed = nil
	for _, number := range pull.history.Closed {
		t, err := s.readThread(ctx, number)
		if err == nil && len(s.claims)+len(s.completions) > 0 { // Otherwise the history has no bearing.
			err = s.readHistory(ctx, t, "")
		}
		if err != nil {
			return err
		}
		s.closed = append(s.closed, t)
	}
	s.own, err = s.withMergedIn(ctx, pull)
	return err
}

// withMergedIn returns a pull request, those that were merged into its branch, those that were merged into theirs, and so on.
func (s *search) withMergedIn(ctx context.Context, pull *thread) ([]*thread, error) {
	all := []*thread{pull}
	for i := 0; i < len(all); i++ {
		mergedIn := all[i].history.MergedIn
		if len(all)-1+len(mergedIn) > maxMergedIn {
			return all[:1], nil
		}
		for _, merged := range mergedIn {
			t, err := s.readThread(ctx, merged.Number)
			if err != nil {
				return nil, err
			}
			if slices.Contains(all, t) {
				continue
			}
			if err := s.readHistory(ctx, t, merged.Head); err != nil {
				return nil, err
			}
			all = append(all, t)
		}
	}
	return all, nil
}

// lookUp returns a comment from any thread of the repository, or [api.ErrNoComment].
func (s *search) lookUp(ctx context.Context, id int64) (comment, error) {
	for _, t := range s.own {
		if c, ok := t.find(id); ok {
			return c, nil
		}
	}
	c, err := s.github.Comment(ctx, id)
	if err != nil {
		return comment{}, err
	}
	t, err := s.readThread(ctx, c.Thread())
	if err != nil {
		return comment{}, err
	}
	if c.OnPull() {
		err = s.readHistory(ctx, t, "")
	} else {
		err = s.rereadCarriedOut(ctx, t)
	}
	if known, ok := t.find(id); ok {
		return known, err
	}
	return s.parse(t, c), err
}

// edited reports whether anyone has changed a comment. The history of a pull request saves asking.
func (s *search) edited(ctx context.Context, t *thread, c api.Comment) (bool, error) {
	if edited, known := t.edited[c.ID]; known {
		return edited, nil
	}
	edited, err := s.github.Edited(ctx, c)
	if err == nil {
		t.edited[c.ID] = edited
	}
	return edited, err
}

// threadsAgainst returns the threads in which an owner could take a comment back:
// those around it, and the earlier pull requests from the same branch.
func (s *search) threadsAgainst(c comment) []*thread {
	others := slices.DeleteFunc(slices.Clone(s.closed), func(t *thread) bool { return t == c.thread })
	return slices.Concat(s.threadsAround(c), others)
}

// threadsAround returns the pull request's threads, and a comment's own.
func (s *search) threadsAround(c comment) []*thread {
	if slices.Contains(s.own, c.thread) {
		return s.own
	}
	return append(slices.Clone(s.own), c.thread)
}

// commentsFrom returns the comments of some threads whose ids are at least first, oldest first.
// GitHub gives out ids in order, across threads.
func commentsFrom(threads []*thread, first int64) []comment {
	var comments []comment
	for _, t := range threads {
		for _, c := range t.comments {
			if c.ID >= first {
				comments = append(comments, c)
			}
		}
	}
	slices.SortFunc(comments, func(a, b comment) int { return cmp.Compare(a.ID, b.ID) })
	return comments
}

package proof

import (
	"cmp"
	"context"
	"slices"

	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
)

// One code can stand for a list of decisions. It is a digest of their codes, so
// any list that has that digest is the right one, wherever we got it from.
// Every rule then treats the comment as if it named the list's members.

// codesOf returns the codes that a comment confirms, with each known list replaced by its members.
func (s *search) codesOf(c comment) []string {
	var codes []string
	for _, code := range c.script.Codes() {
		if members, isList := s.lists[code]; isList {
			codes = append(codes, members...)
		} else {
			codes = append(codes, code)
		}
	}
	return codes
}

// learnList remembers a list under its code.
func (s *search) learnList(members []string) {
	if len(members) > 1 {
		s.lists[check.ListCode(members)] = members
	}
}

// findUnrecordedLists looks for the lists that owners have confirmed and that no reply records.
// It goes through the comments in order, since each list leaves out what the earlier ones confirmed.
func (s *search) findUnrecordedLists(ctx context.Context, losses []loss) error {
	for _, c := range commentsFrom(s.own, 0) {
		unknown := s.unknownCodes(c)
		if len(unknown) == 0 {
			continue
		}
		reason, err := s.unfit(ctx, c)
		if err != nil {
			return err
		}
		if reason != "" {
			continue
		}
		if s.pushed {
			// A push does not prove commands again, so it cannot tell whether a decision that cites one was on the list.
			waiting := s.unconfirmedBefore(c)
			s.matchList(unknown, waiting)
			s.matchList(unknown, slices.DeleteFunc(waiting, func(d check.Decision) bool { return d.Comment != 0 }))
			continue
		}
		waiting, err := s.waitingBefore(ctx, c, losses)
		if err != nil {
			return err
		}
		s.matchList(unknown, waiting)
	}
	return nil
}

// unknownCodes returns those of a comment's codes that are neither a known list's nor a known decision's.
func (s *search) unknownCodes(c comment) []string {
	if len(c.script.Codes()) == 0 {
		return nil
	}
	known := make(map[string]bool)
	for _, claim := range s.claims {
		known[claim.Code()] = true
	}
	for _, r := range c.replies() {
		for _, d := range r.Confirmation.Decisions {
			known[d.Code] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c.script.Codes()), func(code string) bool { return known[code] || s.lists[code] != nil })
}

// matchList learns the list of some waiting decisions, if it has one of the codes.
// It also tries the list without the decisions that stand last in their files, which may have been added since.
func (s *search) matchList(codes []string, waiting []check.Decision) {
	listed := slices.SortedStableFunc(slices.Values(output.Listed(waiting)), func(a, b check.Decision) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	var members []string
	for _, d := range listed {
		members = append(members, d.Code())
		if slices.Contains(codes, check.ListCode(members)) {
			s.learnList(slices.Clone(members))
		}
	}
}

// waitingBefore returns the decisions that would wait if people had posted nothing from a comment on.
// It leaves the search as it found it.
func (s *search) waitingBefore(ctx context.Context, c comment, losses []loss) ([]check.Decision, error) {
	defer s.hideFrom(c.ID)()
	defer s.saveClaims()()
	if err := s.settle(ctx, losses); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.decisions(), func(d check.Decision) bool { return d.Proof != "" }), nil
}

// hideFrom takes people's comments out of the threads, from an id on. It returns a function that puts them back.
func (s *search) hideFrom(id int64) (restore func()) {
	saved := make(map[*thread][]comment)
	for _, t := range s.threads {
		saved[t] = t.comments
		t.comments = saidBefore(t.comments, id)
	}
	return func() {
		for t, comments := range saved {
			t.comments = comments
		}
	}
}

// saidBefore leaves out people's comments from an id on. A bot's stay, since a reply to an earlier comment may come late.
func saidBefore(comments []comment, id int64) []comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c comment) bool { return c.ID >= id && !c.User.IsBot() })
}

// saveClaims returns a function that puts the claims back as they are now.
func (s *search) saveClaims() (restore func()) {
	claims := slices.Clone(s.claims)
	saved := make([]claim, len(claims))
	for i, c := range claims {
		saved[i] = *c
		c.offers = slices.Clone(c.offers)
	}
	return func() {
		s.claims = claims
		for i, c := range claims {
			*c = saved[i]
		}
	}
}

// unconfirmedBefore returns the decisions without a proof that no earlier comment names.
func (s *search) unconfirmedBefore(c comment) []check.Decision {
	named := make(map[string]bool)
	for _, earlier := range saidBefore(commentsFrom(s.own, 0), c.ID) {
		for _, code := range s.codesOf(earlier) {
			named[code] = true
		}
	}
	return slices.DeleteFunc(s.decisions(), func(d check.Decision) bool { return d.Proof != "" || named[d.Code()] })
}

package proof

import (
	"context"
	"slices"
)

// findConfirmations offers each decision the latest /confirm of an owner that names its code, or that of a list with it.
// An earlier one adds nothing: whatever overrules the latest overrules that one too.
func (s *search) findConfirmations(ctx context.Context) error {
	naming := make(map[string][]comment)
	for _, confirmation := range commentsFrom(s.own, 0) {
		for _, code := range s.codesOf(confirmation) {
			naming[code] = append(naming[code], confirmation)
		}
	}
	for _, c := range s.unproven() {
		c.offers = slices.DeleteFunc(c.offers, func(o offer) bool { return !o.isCommand }) // those of a push's other pull requests
		for _, confirmation := range slices.Backward(naming[c.Code()]) {
			reason, err := s.unfit(ctx, confirmation)
			if reason == "" && err == nil {
				reason, err = s.restUnanswered(ctx, confirmation)
			}
			if err != nil {
				return err
			}
			if reason == "" {
				c.offers = append(c.offers, offer{comment: confirmation})
				break
			}
			c.doubt(offer{comment: confirmation}, reason)
		}
	}
	return nil
}

// restUnanswered says why a /confirm with other commands beside it does not count yet, or returns "" if it does.
// One of those may be a mistyped "no", and deleting our refusal must not turn the comment into a "yes" to everything.
func (s *search) restUnanswered(ctx context.Context, c comment) (string, error) {
	if len(c.script.Rejections())+len(c.script.FormatCalls()) == 0 {
		return "", nil
	}
	if record, err := s.takeBackRecord(ctx, c); record != nil || err != nil {
		return "", err
	}
	if _, answered, err := s.trustedAnswer(ctx, c); answered || err != nil {
		return "", err
	}
	if effect, err := s.evidenceOfEffect(ctx, c); effect.found || err != nil {
		return "", err
	}
	return "it has other commands too, and no reply of stateward shows that they ran (if one does by now, run the check again)", nil
}

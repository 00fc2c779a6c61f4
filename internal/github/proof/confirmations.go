package proof

import (
	"context"
	"slices"
)

// findConfirmations offers each decision the latest /confirm of an owner that names its code.
// An earlier one adds nothing: whatever overrules the latest overrules that one too.
func (s *search) findConfirmations(ctx context.Context) error {
	comments := commentsFrom(s.own, 0)
	for _, c := range s.unproven() {
		c.offers = slices.DeleteFunc(c.offers, func(o offer) bool { return !o.isCommand }) // those of a push's other pull requests
		code := c.Code()
		for _, confirmation := range slices.Backward(comments) {
			if !slices.Contains(confirmation.script.Codes(), code) {
				continue
			}
			reason, err := s.unfit(ctx, confirmation)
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

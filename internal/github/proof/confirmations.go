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

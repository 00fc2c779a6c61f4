package proof

import (
	"context"
	"reflect"
)

// rereadCarriedOut reads literally those comments of a thread that we would ask about today, but that
// an earlier version carried out. Only our own unaltered reply shows that, so the thread's history must have been read.
func (s *search) rereadCarriedOut(ctx context.Context, t *thread) error {
	for i, c := range t.comments {
		if c.script.Needs == "" {
			continue
		}
		literal := s.language.Literal().Parse(c.Body)
		if reflect.DeepEqual(literal.Calls, c.script.Calls) {
			continue
		}
		answer, found, err := s.trustedAnswer(ctx, c)
		if err != nil {
			return err
		}
		if found && answer.Status.CarriedOut() {
			t.comments[i].script = literal
		}
	}
	return nil
}

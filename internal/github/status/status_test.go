package status

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/github/api"
)

// A fake notes each write. The comment with the id 9 has been edited.
type fake struct{ writes []string }

func (*fake) Self(context.Context) string                           { return "us[bot]" }
func (*fake) Comments(context.Context, int) ([]api.Comment, error)  { return nil, nil }
func (*fake) Edited(_ context.Context, c api.Comment) (bool, error) { return c.ID == 9, nil }

func (f *fake) AddComment(context.Context, int, string) (api.Comment, error) {
	f.writes = append(f.writes, "add")
	return api.Comment{}, nil
}

func (f *fake) EditComment(_ context.Context, id int64, _ string) error {
	f.writes = append(f.writes, fmt.Sprint("edit ", id))
	return nil
}

func (f *fake) DeleteComment(_ context.Context, id int64) error {
	f.writes = append(f.writes, fmt.Sprint("delete ", id))
	return nil
}

func TestWhoseCommentIsKept(t *testing.T) {
	by := func(id int64, login string) api.Comment {
		return api.Comment{ID: id, User: api.User{Login: login}, Body: Waiting{}.Marker()}
	}
	for _, c := range []struct {
		name, author string
		bots         []string
		comments     []api.Comment
		want         string
	}{
		{"the author's", "agent[bot]", nil, []api.Comment{by(1, "agent[bot]")}, "add"},
		{"ours, on our own pull request", "us[bot]", nil, []api.Comment{by(1, "us[bot]")}, "edit 1"},
		{"a listed bot's", "robin", []string{"app[bot]"}, []api.Comment{by(1, "app[bot]")}, "edit 1"},
		{"an unlisted bot's", "robin", []string{"app[bot]"}, []api.Comment{by(1, "other[bot]")}, "add"},
		{"duplicates", "robin", nil, []api.Comment{by(1, "us[bot]"), by(2, "app[bot]"), by(3, "us[bot]"), by(9, "us[bot]")}, "edit 1, delete 3"},
	} {
		github := &fake{}
		keeper := Keeper{
			GitHub: github, Pull: api.Pull{Author: api.User{Login: c.author}}, Bots: c.bots, MayAdd: true,
			IsCurrent: func(context.Context) (bool, error) { return true, nil },
		}
		err := keeper.Keep(t.Context(), c.comments, Waiting{Subjects: 1}, "One waits.")
		if got := strings.Join(github.writes, ", "); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

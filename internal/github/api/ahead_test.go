package api

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAnAnswerThatWasReadAheadServesOnceAndBeforeAnyWrite(t *testing.T) {
	sent := 0
	counting := Host{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		sent++
		status := http.StatusOK
		if req.URL.Path == "/broken" {
			status = http.StatusBadGateway
		}
		return savedResponse{status: status, body: fmt.Append(nil, sent)}.response(req), nil
	})}
	ask := func(h Host, requests ...string) (answers string) {
		for _, r := range requests {
			method, path, _ := strings.Cut(r, " ")
			req, _ := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1"+path, nil)
			resp, err := h.Transport.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			answers = strings.TrimSpace(answers + " " + string(body))
		}
		return answers
	}
	host := ReadAhead(counting, func(h Host) { ask(h, "GET /a", "GET /b", "GET /broken") })
	if got := ask(host, "GET /a", "GET /a", "GET /broken", "POST /c", "GET /b"); got != "1 4 5 6 7" {
		t.Errorf("the answers are those to the requests %s", got)
	}
}

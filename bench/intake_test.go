package bench

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stateward/stateward/internal/testenv"
)

const (
	connections = 64
	deliveries  = 10_000 // in each round
)

// flood sends a comment's delivery over and over, and returns how many were answered in a second.
func flood(b *testing.B, url, secret string, payload []byte) float64 {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(payload)
	signature := fmt.Sprintf("sha256=%x", mac.Sum(nil))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()

	var sent atomic.Int64
	var senders errgroup.Group
	started := time.Now()
	for range connections {
		senders.Go(func() error {
			for n := sent.Add(1); n <= deliveries; n = sent.Add(1) {
				req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, url, bytes.NewReader(payload))
				if err != nil {
					return err
				}
				req.Header = http.Header{"Content-Type": {"application/json"}, "X-Github-Event": {"issue_comment"}, "X-Github-Delivery": {fmt.Sprint(n)}, "X-Hub-Signature-256": {signature}}
				resp, err := client.Do(req)
				if err != nil {
					return err
				}
				body, err := io.ReadAll(resp.Body)
				if resp.Body.Close(); err != nil || resp.StatusCode/100 != 2 {
					return fmt.Errorf("%s: %s %w", resp.Status, body, err)
				}
			}
			return nil
		})
	}
	if err := senders.Wait(); err != nil {
		b.Fatal(err)
	}
	return deliveries / time.Since(started).Seconds()
}

func peakOf(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	return megabytes(b, rest)
}

// startProbot returns the address of its webhook and its process.
func startProbot(b *testing.B, s *testenv.Env, bot *testenv.Bot) (url string, pid int) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	host, port, _ := net.SplitHostPort(address)
	cmd := s.Command(rival(b, "probot"), "run", filepath.Join(s.Module, "bench", "probot.cjs"))
	cmd.Env = append(cmd.Env, "NODE_ENV=production", "HOST="+host, "PORT="+port, fmt.Sprint("APP_ID=", bot.ID), "PRIVATE_KEY="+string(bot.PrivateKeyPEM),
		"WEBHOOK_SECRET="+bot.WebhookSecret, "GHE_PROTOCOL=http", "GHE_HOST="+strings.TrimPrefix(s.GitHub.URL, "http://"))
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	testenv.Await("Probot to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/api/github/webhooks", cmd.Process.Pid
}

// GitHub does not answer meanwhile, so every delivery stays in the store.
func BenchmarkIntake(b *testing.B) {
	s := newStage(b)
	bot := startBot(b, s)
	probot, probotPID := startProbot(b, s, bot)
	s.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	s.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/skip F12 not for us")
	payload := bot.Take()[0].Payload

	var ours, theirs []float64
	for range 5 {
		theirs = append(theirs, flood(b, probot, bot.WebhookSecret, payload))
	}
	for range 5 {
		ours = append(ours, flood(b, bot.URL+"/webhook", bot.WebhookSecret, payload))
	}
	if stored := bot.Metric("stateward_tasks_pending"); stored != fmt.Sprint(5*deliveries) {
		b.Fatalf("%s deliveries are stored", stored)
	}
	b.ReportMetric(float64(len(payload)), "bytes-each")
	b.ReportMetric(median(ours), "per-s")
	b.ReportMetric(median(theirs), "probot-per-s")
	b.ReportMetric(peakOf(b, bot.PID()), "MB")
	b.ReportMetric(peakOf(b, probotPID), "probot-MB")
}

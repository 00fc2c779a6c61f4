package testenv

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stateward/stateward/internal/bot/registration"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// AppPermissions returns the permissions that `bot setup` asks for.
func AppPermissions() githubsim.Permissions {
	permissions := githubsim.Permissions{}
	for _, p := range registration.Permissions() {
		permissions[p.Name] = string(p.Access)
	}
	return permissions
}

// A Bot is one process of the App.
type Bot struct {
	*githubsim.App
	URL string

	env *Env
	cmd *exec.Cmd
	log chan string // receives the whole log when the process ends
}

// Install adds the App and installs it on the repository.
func (e *Env) Install(permissions githubsim.Permissions) *githubsim.App {
	app := e.GitHub.AddApp("stateward", permissions)
	app.Install(e.Repo)
	return app
}

// Database returns the SQLite file that the bot uses, unless it is told otherwise.
func (e *Env) Database() string { return filepath.Join(filepath.Dir(e.Clone), "stateward.db") }

// BotCommand returns the command that serves an App on loopback. Env adds variables, or overrides them.
func (e *Env) BotCommand(app *githubsim.App, env ...string) *exec.Cmd {
	cmd := e.Command(e.Path("bot"))
	cmd.Env = append(cmd.Env,
		"STATEWARD_APP_ID="+strconv.FormatInt(app.ID, 10),
		"STATEWARD_PRIVATE_KEY="+string(app.PrivateKeyPEM),
		"STATEWARD_WEBHOOK_SECRET="+app.WebhookSecret,
		"STATEWARD_GITHUB_API_URL="+e.GitHub.URL,
		"STATEWARD_DATABASE="+e.Database(),
		"STATEWARD_LISTEN=127.0.0.1:0",
		"STATEWARD_WATCH_EVERY=never", // Otherwise the watch would open an issue in every test.
		"STATEWARD_GITHUB_LAG=0s",     // The simulator lags only when a test says so.
	)
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// StartBot starts a process for an App, and has its deliveries sent there.
func (e *Env) StartBot(app *githubsim.App, env ...string) *Bot {
	b := &Bot{App: app, env: e, cmd: e.BotCommand(app, env...), log: make(chan string, 1)}
	stderr, err := b.cmd.StderrPipe()
	must(err)
	must(b.cmd.Start())

	// The bot logs one JSON object a line, and one of them has the address that it listens on.
	lines, log := bufio.NewReader(stderr), ""
	var listening struct {
		Address string `json:"address"`
	}
	for listening.Address == "" {
		line, err := lines.ReadString('\n')
		log += line
		if err != nil || json.Unmarshal([]byte(line), &listening) != nil {
			panic("the bot did not start: " + log)
		}
	}
	go func() {
		rest, _ := io.ReadAll(lines)
		b.log <- log + string(rest)
	}()
	b.URL = "http://" + listening.Address
	b.SetWebhookURL(b.URL + "/webhook")
	return b
}

// Metric returns the value of a metric, named with its labels as the bot prints it, or "".
func (b *Bot) Metric(name string) string {
	req, err := http.NewRequestWithContext(b.env.ctx, http.MethodGet, b.URL+"/metrics", nil)
	must(err)
	resp, err := http.DefaultClient.Do(req)
	must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Idle reports whether the queue is empty.
func (b *Bot) Idle() bool { return b.Metric("stateward_tasks_pending") == "0" }

// Settle sends the deliveries that wait, and returns when their work is done.
func (b *Bot) Settle() []githubsim.Delivery {
	deliveries := b.Deliver()
	Await("the bot's queue to empty", b.Idle)
	return deliveries
}

// Await polls until happened returns true. It panics after some minutes, only so that a hang does not last for ever.
func Await(what string, happened func() bool) {
	const limit = 3 * time.Minute
	for deadline := time.Now().Add(limit); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic(fmt.Sprintf("waited %v for %s", limit, what))
		}
	}
}

// Stop ends the bot as an operator would, and returns its log and exit code.
func (b *Bot) Stop() Output {
	if b.cmd.Process.Signal(syscall.SIGTERM) != nil { // it has ended already, or the system has no such signal
		return b.Kill()
	}
	return b.wait()
}

// Kill ends the bot at once, as kill -9 does.
func (b *Bot) Kill() Output {
	_ = b.cmd.Process.Kill() // it may have ended already
	return b.wait()
}

func (b *Bot) wait() Output {
	log := <-b.log
	b.log <- log     // Put it back, since a bot may be stopped twice.
	_ = b.cmd.Wait() // A failure shows in the exit code.
	return Output{Code: b.cmd.ProcessState.ExitCode(), Stderr: log}
}

// PID returns the id of the process.
func (b *Bot) PID() int { return b.cmd.Process.Pid }

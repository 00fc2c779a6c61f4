package bot

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/stateward/stateward/internal/bot/queue"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/dispatch"
)

// Settings are what the bot takes from its environment.
type Settings struct {
	AppID          int64
	PrivateKey     *rsa.PrivateKey
	WebhookSecrets []string // any of them is accepted
	APIURL         string
	Listen         string
	Database       string // a postgres:// URL, or the path of a SQLite file

	RecoverEvery time.Duration // how often to look for failed deliveries
	GiveUpAfter  time.Duration // how long to try work that keeps failing
	MergeWait    time.Duration // how long a check waits for GitHub's test merge
	Lag          time.Duration // how far GitHub's reads may be behind its writes
	WatchEvery   time.Duration // how often to watch each repository; 0 for never
}

// ReadSettings reads the environment. Its error names every variable that is at fault.
func ReadSettings(getenv func(string) string) (Settings, error) {
	s := Settings{
		Database: cmp.Or(getenv("STATEWARD_DATABASE"), "stateward.db"),
		APIURL:   cmp.Or(getenv("STATEWARD_GITHUB_API_URL"), api.DefaultAPI),
		Listen:   cmp.Or(getenv("STATEWARD_LISTEN"), ":8080"),
	}
	var faults []error
	var err error
	if s.AppID, err = strconv.ParseInt(strings.TrimSpace(getenv("STATEWARD_APP_ID")), 10, 64); err != nil || s.AppID <= 0 {
		faults = append(faults, errors.New("set STATEWARD_APP_ID to the App's numeric id"))
	}
	for _, suffix := range []string{"", "_2", "_3"} {
		if secret := getenv("STATEWARD_WEBHOOK_SECRET" + suffix); strings.TrimSpace(secret) != "" {
			s.WebhookSecrets = append(s.WebhookSecrets, secret)
		}
	}
	if len(s.WebhookSecrets) == 0 {
		faults = append(faults, errors.New("set STATEWARD_WEBHOOK_SECRET to the App's webhook secret; "+
			"without one, anyone could forge an event"))
	}
	if s.PrivateKey, err = readKey(getenv); err != nil {
		faults = append(faults, err)
	}
	if _, err := (api.Host{API: s.APIURL}).REST(); err != nil {
		faults = append(faults, fmt.Errorf("STATEWARD_GITHUB_API_URL: %w", err))
	}
	duration := func(variable, otherwise string) time.Duration {
		d, err := time.ParseDuration(cmp.Or(getenv(variable), otherwise))
		if err != nil || d <= 0 {
			faults = append(faults, fmt.Errorf("set %s to a time such as %s, or leave it out", variable, otherwise))
		}
		return d
	}
	s.RecoverEvery = duration("STATEWARD_RECOVER_EVERY", "5m")
	s.GiveUpAfter = duration("STATEWARD_GIVE_UP_AFTER", "1h")
	s.MergeWait = duration("STATEWARD_MERGE_WAIT", "1m")
	if s.Lag, err = time.ParseDuration(cmp.Or(getenv("STATEWARD_GITHUB_LAG"), dispatch.DefaultLag.String())); err != nil {
		faults = append(faults, fmt.Errorf("set STATEWARD_GITHUB_LAG to a time such as %s, or leave it out", dispatch.DefaultLag))
	}
	if getenv("STATEWARD_WATCH_EVERY") != "never" {
		s.WatchEvery = duration("STATEWARD_WATCH_EVERY", "24h")
	}
	if s.GiveUpAfter > queue.Persistence {
		faults = append(faults, fmt.Errorf("set STATEWARD_GIVE_UP_AFTER to at most %.0fh", queue.Persistence.Hours()))
	}
	return s, errors.Join(faults...)
}

func readKey(getenv func(string) string) (*rsa.PrivateKey, error) {
	const fileVariable, keyVariable = "STATEWARD_PRIVATE_KEY_FILE", "STATEWARD_PRIVATE_KEY"
	file, variable := getenv(fileVariable), keyVariable
	pem := []byte(strings.ReplaceAll(getenv(keyVariable), `\n`, "\n")) // a file of variables holds the key on one line
	switch {
	case file == "" && len(pem) == 0, file != "" && len(pem) > 0:
		return nil, fmt.Errorf("set either %s or %s to the App's private key", fileVariable, keyVariable)
	case file != "":
		var err error
		if pem, err = os.ReadFile(file); err != nil {
			// The message leaves out the path, because someone may have put the key itself there.
			return nil, fmt.Errorf("%s must name the key's file, which cannot be read: %w", fileVariable, errors.Unwrap(err))
		}
		variable = fileVariable
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.TrimPrefix(string(pem), "\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s gives no RSA private key in PEM form; use the .pem file from the App's settings", variable)
	}
	return key, nil
}

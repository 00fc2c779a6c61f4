package bot

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v4"

	"github.com/stateward/stateward/internal/hub"
)

// Settings are what the bot takes from its environment.
type Settings struct {
	AppID         int64
	PrivateKey    *rsa.PrivateKey
	WebhookSecret string
	APIURL        string
	Listen        string
}

// ReadSettings reads the environment. Its error names every variable that is at fault.
func ReadSettings(getenv func(string) string) (Settings, error) {
	s := Settings{
		WebhookSecret: getenv("STATEWARD_WEBHOOK_SECRET"),
		APIURL:        cmp.Or(getenv("STATEWARD_GITHUB_API_URL"), hub.DefaultAPI),
		Listen:        cmp.Or(getenv("STATEWARD_LISTEN"), ":8080"),
	}
	var faults []error
	var err error
	if s.AppID, err = strconv.ParseInt(strings.TrimSpace(getenv("STATEWARD_APP_ID")), 10, 64); err != nil || s.AppID <= 0 {
		faults = append(faults, errors.New("set STATEWARD_APP_ID to the App's numeric id"))
	}
	if strings.TrimSpace(s.WebhookSecret) == "" {
		faults = append(faults, errors.New("set STATEWARD_WEBHOOK_SECRET to the App's webhook secret; without one, anyone could forge an event"))
	}
	if s.PrivateKey, err = readKey(getenv); err != nil {
		faults = append(faults, err)
	}
	if _, err := (hub.Host{API: s.APIURL}).Client(); err != nil {
		faults = append(faults, fmt.Errorf("STATEWARD_GITHUB_API_URL: %w", err))
	}
	return s, errors.Join(faults...)
}

func readKey(getenv func(string) string) (*rsa.PrivateKey, error) {
	const fileVariable, keyVariable = "STATEWARD_PRIVATE_KEY_FILE", "STATEWARD_PRIVATE_KEY"
	file, variable := getenv(fileVariable), keyVariable
	pem := []byte(strings.ReplaceAll(getenv(keyVariable), `\n`, "\n")) // as a file of variables holds it, on one line
	switch {
	case (file == "") == (len(pem) == 0):
		return nil, fmt.Errorf("set either %s or %s to the App's private key", fileVariable, keyVariable)
	case file != "":
		var err error
		if pem, err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("%s: %w", fileVariable, err)
		}
		variable = fileVariable
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.TrimPrefix(string(pem), "\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s gives no RSA private key in PEM form; use the .pem file from the App's settings", variable)
	}
	return key, nil
}

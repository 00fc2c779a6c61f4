package registration

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// credentials are what the bot needs in order to act as its App.
type credentials struct {
	appID         int64
	webhookSecret string
	privateKey    string // PEM
	api           string
}

// env returns c in the form that both a shell and Compose's env_file read.
func (c credentials) env() string {
	oneLine := strings.NewReplacer("\r\n", `\n`, "\n", `\n`)
	return assignment("STATEWARD_APP_ID", strconv.FormatInt(c.appID, 10)) +
		assignment("STATEWARD_WEBHOOK_SECRET", c.webhookSecret) +
		assignment("STATEWARD_PRIVATE_KEY", oneLine.Replace(c.privateKey)) +
		assignment("STATEWARD_GITHUB_API_URL", c.api)
}

func assignment(name, value string) string {
	return name + "=" + singleQuoted(value) + "\n"
}

// singleQuoted returns text as a word that a shell takes literally.
func singleQuoted(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// checkCreatable finds out whether [credentials.save] could create a file at path,
// by creating and removing one.
func checkCreatable(path string) error {
	f, err := createPrivate(path)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may hold an App's credentials; move it away, or name another file with --out", path)
	}
	if err != nil {
		return fmt.Errorf("%w; name a file that you can create with --out", err)
	}
	return errors.Join(f.Close(), os.Remove(path))
}

// createPrivate fails if anything is at path, even a dangling symbolic link.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// save writes c to a new file at path.
func (c credentials) save(path string) error {
	f, err := createPrivate(path)
	if err != nil {
		return err
	}
	return c.writeAndClose(f)
}

// saveToTemp writes c to a new temporary file of mode 0600, and returns its path.
func (c credentials) saveToTemp() (string, error) {
	f, err := os.CreateTemp("", "stateward-*.env")
	if err != nil {
		return "", err
	}
	return f.Name(), c.writeAndClose(f)
}

// writeAndClose writes c to f and closes it. It removes a file that it could not finish,
// which would stand in the way of another try.
func (c credentials) writeAndClose(f *os.File) error {
	_, err := f.WriteString(c.env())
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

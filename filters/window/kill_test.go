package window_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/winnow/winnow/filters/internal/conformance"
)

// The environment of a child process: its consumer's directory, and the offset at which it is killed.
const directoryVariable, killOffsetVariable = "WINNOW_TEST_DIRECTORY", "WINNOW_TEST_KILL_OFFSET"

// This test runs the consumer of Example in child processes, and kills them.
func TestKilledConsumerOutputsEachEventOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	const eventCount = 20
	fetch := func(offset int64) (event, error) {
		if os.Getenv(killOffsetVariable) == strconv.FormatInt(offset, 10) {
			if err := conformance.Must(os.FindProcess(os.Getpid())).Kill(); err != nil {
				return event{}, err
			}
			time.Sleep(time.Minute)
		}
		if offset == eventCount {
			return event{}, io.EOF
		}
		return event{fmt.Sprint(offset / 2), time.Unix(offset, 0)}, nil
	}
	if directory := os.Getenv(directoryVariable); directory != "" {
		t.Fatalf("consumeLog(%q) = %v, want the process to be killed at offset %s",
			directory, consumeLog(directory, fetch), os.Getenv(killOffsetVariable))
	}

	directory := t.TempDir()
	for _, killOffset := range []string{"2", "5", "9", "17"} {
		child := exec.CommandContext(t.Context(), conformance.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), directoryVariable+"="+directory, killOffsetVariable+"="+killOffset)
		if output, err := child.Output(); !errors.As(err, new(*exec.ExitError)) || len(output) > 0 {
			t.Fatalf("kill offset %s: child.Output() = %q, %v; want no output and an ExitError",
				killOffset, output, err)
		}
	}
	if err := consumeLog(directory, fetch); !errors.Is(err, io.EOF) {
		t.Fatalf("consumeLog(%q) = %v, want io.EOF", directory, err)
	}
	const want = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	if got := conformance.Must(os.ReadFile(filepath.Join(directory, "output"))); string(got) != want {
		t.Errorf("output file contents = %q, want %q", got, want)
	}
}

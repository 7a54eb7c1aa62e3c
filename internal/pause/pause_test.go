package pause_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/memscope/memscope/internal/pause"
)

func TestAPauseEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		if err := pause.For(ctx, time.Second); err != nil || time.Since(began) != time.Second {
			t.Errorf("a pause of a second gave %v after %s", err, time.Since(began))
		}
		if err := pause.For(ctx, time.Hour); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != time.Minute {
			t.Errorf("a pause past the deadline gave %v after %s", err, time.Since(began))
		}
	})
}

func TestStoppingEndsARepeatedStepAndWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps, finished := 0, false
		stop := pause.Every(t.Context(), time.Second, func(ctx context.Context) {
			if steps++; steps == 3 {
				<-ctx.Done()
				time.Sleep(time.Second)
				finished = true
			}
		})
		time.Sleep(time.Minute)
		stop()
		if steps != 3 || !finished {
			t.Errorf("after stop, %d steps had begun and the last had finished: %t; want 3, true", steps, finished)
		}
	})
}

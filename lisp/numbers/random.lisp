;;;; Random numbers. A state is six numbers, from which the kernel's %DRAW makes one below %DRAWS.

(defun %seeded-state (seed)
  (let ((state (%object 'random-state)))
    (dotimes (i 6 state)
      (setq seed (mod (+ (* seed 6364136223846793005) 1442695040888963407) (ash 1 64)))
      (%push (+ 1 (ash seed -33)) state))))

(defvar *random-state* (%seeded-state (%clock)) "The state that RANDOM uses by default.")

(defun random-state-p (object)
  "Is OBJECT a random state?"
  (eq (%kind object) 'random-state))

(defun make-random-state (&optional state)
  "Return a copy of STATE or of the current state, or for T a fresh one."
  (if (eq (%check-type state '(or random-state boolean)) t)
      (%seeded-state (+ (%clock) (random most-positive-fixnum)))
      (%from (or state *random-state*) 0)))

(defun sb-ext:seed-random-state (seed)
  "Return a state made from the integer SEED. Its numbers are not SBCL's."
  (%seeded-state seed))

(defconstant %draws 4294967087)

(defun random (limit &optional (state *random-state*))
  "Return a number of LIMIT's type from zero up to, but not including, LIMIT."
  (%check state random-state-p random-state)
  (cond ((not (and (or (integerp limit) (floatp limit)) (> limit 0)))
         (%type-error limit '(or (integer 1) (float (0)))))
        ((floatp limit)
         (* limit (/ (%float (+ (* (%draw state) 1048576) (logand (%draw state) 1048575)))
                     (%float (* %draws 1048576)))))
        (t (let ((value (%draw state)) (range %draws))
             (%while (< range limit)
               (setq value (+ (* value %draws) (%draw state)) range (* range %draws)))
             (if (< value (- range (mod range limit))) (mod value limit) (random limit state))))))

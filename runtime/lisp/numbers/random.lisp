;;;; Random numbers. A state is six numbers, and the machine has the generator.

(defun %seeded-state (seed)
  (let ((state (%object 'random-state)))
    (dotimes (i 6 state)
      (setq seed (mod (+ (* seed 6364136223846793005) 1442695040888963407) (ash 1 64)))
      (%push (+ 1 (ash seed -33)) state))))

(defvar *random-state* (%seeded-state (%clock)) "The state that RANDOM uses by default.")

(defun make-random-state (&optional state)
  "Return a copy of STATE or of the current state, or for T a fresh one."
  (if (eq (%check-type state '(or random-state boolean)) t)
      (%seeded-state (+ (%clock) (random most-positive-fixnum)))
      (%from (or state *random-state*) 0)))

(defun sb-ext:seed-random-state (seed)
  "Return a state made from the integer SEED. Its numbers are not SBCL's."
  (%seeded-state seed))

(defun random (limit &optional (state *random-state*))
  "Return a number of LIMIT's type from zero up to, but not including, LIMIT."
  (%random limit state))

(define-compiler-macro random (limit) `(%random ,limit *random-state*))

(defconstant %draws 4294967087 "The greatest limit that one draw serves.")

(%defprimitive %random (limit state)
  (cond ((not (random-state-p state)) (%type-error state 'random-state 'random))
        ((not (and (integerp limit) (> limit 0)))
         (%type-error limit '(or (integer 1) (float (0))) 'random))
        (t (let ((value (%random %draws state)) (range %draws))
             (%while (< range limit)
               (setq value (+ (* value %draws) (%random %draws state)) range (* range %draws)))
             (if (< value (- range (mod range limit))) (mod value limit) (%random limit state))))))

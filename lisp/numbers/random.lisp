;;;; Random numbers, from L'Ecuyer's MRG32k3a. A state is its six numbers.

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
  (if (eq state t) (%seeded-state (+ (%clock) (random %base))) (%from (or state *random-state*) 0)))

(defun sb-ext:seed-random-state (seed)
  "Return a state made from the integer SEED. Its numbers are not SBCL's."
  (%seeded-state seed))

(defconstant %draws 4294967087)

(defun %draw (state)
  (let ((x (mod (- (* 1403580 (%ref state 1)) (* 810728 (%ref state 0))) %draws))
        (y (mod (- (* 527612 (%ref state 5)) (* 1370589 (%ref state 3))) 4294944443)))
    (%set state 0 (%ref state 1)) (%set state 1 (%ref state 2)) (%set state 2 x)
    (%set state 3 (%ref state 4)) (%set state 4 (%ref state 5)) (%set state 5 y)
    (mod (- x y) %draws)))

(defun random (limit &optional (state *random-state*))
  "Return a number of LIMIT's type from zero up to, but not including, LIMIT."
  (cond ((not (and (or (integerp limit) (floatp limit)) (> limit 0)))
         (%type-error limit '(or (integer 1) (float (0)))))
        ((floatp limit)
         (* limit (/ (%float (+ (* (%draw state) 1048576) (logand (%draw state) 1048575)))
                     (%float (* %draws 1048576)))))
        (t (let ((value (%draw state)) (range %draws))
             (%while (< range limit)
               (setq value (+ (* value %draws) (%draw state)) range (* range %draws)))
             (if (< value (- range (mod range limit))) (mod value limit) (random limit state))))))

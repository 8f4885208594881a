;;;; Random numbers, from L'Ecuyer's MRG32k3a.

;; The last three numbers of each of its two generators: X1 is the latest of the first.
(%defrecord random-state
  %random-x3
  %random-x2
  %random-x1
  %random-y3
  %random-y2
  %random-y1)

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
      (%seeded-state (+ (%clock) (random %base)))
      (%from (or state *random-state*) 0)))

(defun sb-ext:seed-random-state (seed)
  "Return a state made from the integer SEED. Its numbers are not SBCL's."
  (%seeded-state seed))

(defconstant %draws 4294967087)

(defun %draw (state)
  (let ((x (mod (- (* 1403580 (%random-x2 state)) (* 810728 (%random-x3 state))) %draws))
        (y (mod (- (* 527612 (%random-y1 state)) (* 1370589 (%random-y3 state))) 4294944443)))
    (setf (%random-x3 state) (%random-x2 state)
          (%random-x2 state) (%random-x1 state)
          (%random-x1 state) x
          (%random-y3 state) (%random-y2 state)
          (%random-y2 state) (%random-y1 state)
          (%random-y1 state) y)
    (mod (- x y) %draws)))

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

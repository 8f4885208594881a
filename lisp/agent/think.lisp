;;;; --think: an agent that does not wait to be asked, after Laude's Headlong. It wakes, takes an
;;;; ordinary turn on the ordinary memory, and pauses. What people write is one more observation in
;;;; that single stream, and the agent speaks only when it chooses to, with SAY.

(defvar %*budget* nil "Under --think, the dollars that may be spent.")
(defvar %*listening* t "Has stdin more to give?")
(defvar %*unheard* nil "Has stdout been closed?")

(defun %over-budget-p ()
  (and %*budget* (>= (+ %*spent* 1e-9) %*budget*)))

(defun %think (care)
  (let ((wakes (%amount "--wakes" (%flag "--wakes") 100 t))
        (%*budget* (%amount "--budget" (%flag "--budget") 1 nil))
        (pause nil)
        (heard nil))
    (%check-model-settings)
    (loop for waking from 1
          do (let ((news (%observe (or pause (/ 10)))) (calls %*calls*))
               (setq heard (append heard news))
               (when (%wake care heard)
                 (setq heard nil))
               (setq pause (cond ((or (not pause) (and news (not heard))) %*pause*)
                                 ((> %*calls* calls) pause)
                                 (t (min (* 2 pause) (* 60 %*pause*))))))
          until (%stopping-p waking wakes)
          do (%tell-user (format nil "  [next waking in ~f seconds]" pause)))
    (when heard
      (%notice "these lines never reached the model:~{~%~a~}" heard))
    0))

(defun %stopping-p (waking wakes)
  (cond ((%over-budget-p)
         (%notice "stopping: the cost of $~,4f has reached the --budget of $~f." %*spent*
                  %*budget*))
        ((>= waking wakes) (%notice "stopping after ~d waking~:p (--wakes)." waking))
        (%*unheard* (%notice "stopping: stdout is closed."))))

(defun %observe (seconds)
  "Wait SECONDS, or only until there is a line on stdin. Return all the lines that are there."
  (let ((end (+ (%clock) (* 1000 (%milliseconds seconds)))) (lines nil))
    (flet ((left () (max 0 (ceiling (- end (%clock)) 1000))))
      (%while (and %*listening* (not (nthcdr 200 lines)) (%input-ready-p (if lines 20 (left))))
        (let ((line (%input-line)))
          (cond ((not line) (setq %*listening* nil))
                ((> (%size (%trim-blanks line)) 0) (push line lines)))))
      (unless lines
        (sleep (/ (left) 1000))))
    (reverse lines)))

(defun %wake (care observations)
  "Take one turn, and return true if OBSERVATIONS are now in the memory."
  (let ((problem (%catch '%unhandled
                         (let ((thought (%turn (%waking-message care observations))))
                           (%tell-user (format nil "[~a] ~a" (%timestamp) thought))
                           nil))))
    (%report-usage)
    (cond ((not problem))
          ((eq %*trouble* :passing) (%complain problem))
          (t (%throw '%unhandled (format nil "~a~@[~%These lines never reached the model:~{~%~a~}~]"
                                         problem (and (not %*stage*) observations)))))
    %*stage*))

(defun %waking-message (care observations)
  (format nil "[~a] You wake.~@[ You care about: ~a~]~%~
               Your reply is a private thought. To speak, if you choose to, evaluate ~
               (say ~s :to ~s).~%~
               ~:[Nothing new has been observed.~;Observed:~:*~{~%~a~}~]"
          (%timestamp) care "text" "name" observations))

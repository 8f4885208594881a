;;;; --think: an agent that does not wait to be asked, after Laude's Headlong. It wakes, takes an
;;;; ordinary turn on the ordinary memory, and pauses. What people write is one more observation in
;;;; that single stream, and the agent speaks only when it chooses to, with SAY.

(defvar *listening* t "Has stdin more to give?")
(defvar *unheard* nil "Has stdout been closed?")

(defun think (care)
  (let ((first-pause (setting :pause)) (pause nil) (heard nil))
    (%service :check)
    (setf *data* (named-files))
    (loop for waking from 1
          do (let ((news (observe (or pause 0.1))) (calls *replies-with-calls*))
               (setf heard (append heard news))
               (when (wake care heard)
                 (setf heard nil))
               (setf pause (cond ((or (not pause) (and news (not heard))) first-pause)
                                 ((> *replies-with-calls* calls) pause)
                                 (t (min (* 2 pause) (* 60 first-pause))))))
          until (stopping-p waking)
          do (%service :trace (format nil "[next waking in ~f seconds]" pause)))
    (when heard
      (notice "these lines never reached the model:~{~%~a~}" heard))))

(defun stopping-p (waking)
  (let ((spent (failure-of (%service :budget))))
    (cond (spent (notice "stopping: ~a" (second spent)))
          ((>= waking (setting :wakes)) (notice "stopping after ~d waking~:p (--wakes)." waking))
          (*unheard* (notice "stopping: stdout is closed.")))))

(defun observe (seconds)
  "Wait SECONDS, or only until there is a line on stdin. Return all the lines that are there."
  (let ((end (+ (get-internal-real-time) (* seconds internal-time-units-per-second))) (lines nil))
    (flet ((left () (max 0 (/ (- end (get-internal-real-time)) internal-time-units-per-second))))
      (loop for line = (and *listening* (not (nthcdr 200 lines))
                            (next-line (if lines 0.02 (left))))
            while line
            do (cond ((eq line :end) (setf *listening* nil))
                     ((not (blank-text-p line)) (push line lines))))
      (unless lines
        (sleep (left))))
    (reverse lines)))

(defun wake (care observations)
  "Take one turn, and return true if OBSERVATIONS are now in the memory."
  (let* ((replies *replies*)
         (failure (failure-of
                    (let ((thought (%service :run (waking-message care observations))))
                      (tell-user "[~a] ~a" (%service :now) thought))))
         (stored-p (> *replies* replies)))
    (%service :cost)
    (cond ((not failure))
          ((eq (first failure) :passing) (notice "~a" (second failure)))
          (t (fail (first failure) "~a~@[~%These lines never reached the model:~{~%~a~}~]"
                   (second failure) (and (not stored-p) observations))))
    stored-p))

(defun waking-message (care observations)
  (format nil "[~a] You wake.~@[ You care about: ~a~]~%~
               Your reply is a private thought. To speak, if you choose to, evaluate ~
               (say \"text\" :to \"name\").~%~
               ~:[Nothing new has been observed.~;Observed:~:*~{~%~a~}~]"
          (%service :now) care observations))

(defun serve-say (text)
  (when (eq (setting :command) :question)
    (error "SAY is for --think. Here, put what you have to say in your answer."))
  (let ((line (substitute-if #\Space (lambda (code) (member code '(10 13 8232 8233))) text
                             :key #'char-code)))
    (when (failure-of (%service :say line))
      (setf *unheard* t)
      (error "Nobody is listening any more."))
    ""))

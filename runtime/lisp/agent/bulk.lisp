;;;; Yesterday's bulk is not paid for again. On a new day a server's cache is cold anyway, so from
;;;; then on the data and the long results of earlier days are sent as their two ends.

(defun day-of (message)
  (let ((date (text-field message "date")))
    (and (>= (length date) 10) (subseq date 0 10))))

(defun start-of-day ()
  "Return the number of the first question that was asked on the same day as the current one."
  (let ((start (current question)) (day (day-of (stored (current question)))))
    (loop for i downfrom (1- start) to 0
          while (or (not (role-p "user" (stored i))) (equal (day-of (stored i)) day))
          when (role-p "user" (stored i)) do (setf start i))
    start))

(defun old-number (i)
  "If message number I is of an earlier day, return its number in the user's own conversation."
  (let ((number (real-number i)) (*conversation* (or (current origin) *conversation*)))
    (and number (not (current branch-p)) (< number (current today)) number)))

(defun data-start (question)
  "Return where the data begins in the text of QUESTION, if it has any."
  (let ((text (content-text question)) (start (field question "words")))
    (cond ((typep start `(integer 0 ,(length text))) start)
          ;; Format 2 has no such field.
          ((%starts-with-p "Piped data, " text) 0)
          (t (search (%join %newline %newline "Piped data, ") text)))))

(defun own-words (question)
  "Return what the user wrote, without the data, unless the data was the question."
  (let* ((text (content-text question)) (start (data-start question)))
    (if (member start '(nil 0)) text (subseq text 0 start))))

(defun without-bulk (i)
  "Return the text to send for message number I."
  (let* ((text (content-text (stored i)))
         (number (and (> (length text) 2000) (old-number i)))
         (start (and number (cond ((result-p i) 0) ((question-p i) (data-start (stored i)))))))
    (if (and start (> (- (length text) start) 2000))
        (format nil "~a~%[... ~d characters are left out: (transcript ~d) has the whole ...]~%~a"
                (subseq text 0 (+ start 600)) (- (length text) start 900) (+ (past-length) number)
                (subseq text (- (length text) 300)))
        text)))

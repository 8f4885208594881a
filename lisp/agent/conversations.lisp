;;;; The conversation as a whole: starting anew, taking back, showing and searching. The transcript
;;;; is numbered through all conversations: first the past ones, in a file of their own, and then
;;;; the one in the memory.

(defun recall (file)
  "Return the messages in FILE. One that does not exist has only the system prompt."
  (%service "recall" file))

(defun past ()
  (let ((past (recall (beside (memory-file) ".past.json"))))
    (if (> (length past) 1) past (vector))))

(defvar *past-length* nil)

(defun past-length ()
  (or *past-length* (setf *past-length* (length (past)))))

(defun new-conversation ()
  (with-lock
    (let ((messages (recall (memory-file))))
      (when (> (length messages) 1)
        (%service "load-skills")        ; which saves any that are only in the transcript
        (%service "remember" (concatenate 'vector (past) messages)
                  (beside (memory-file) ".past.json"))
        (%service "delete" (beside (memory-file) ".summaries.json"))
        (%service "delete" (memory-file))
        (setf *past-length* nil))))
  "Started a new conversation.")

(defun undo ()
  (with-lock
    (let* ((messages (recall (memory-file)))
           (last (or (position-if (lambda (it) (role-p "user" it)) messages :from-end t)
                     (fail :fatal "there is no question to take back."))))
      (%service "load-skills")
      (%service "remember" (subseq messages 0 last) (memory-file))
      (%join "Took back: " (one-line (content-text (svref messages last)) 200)))))

(defun history ()
  (let ((text (with-output-to-string (out)
                (loop for message across (recall (setting "memory"))
                      do (print-message message out)))))
    (if (equal text "") "There is no conversation yet." (string-trim %newline text))))

(defun print-message (message out)
  (let ((text (%trim-blanks (content-text message))))
    (cond ((role-p "system" message))
          ((role-p "tool" message) (format out "    => ~a~%" (one-line text 90)))
          ((role-p "assistant" message)
           (format out "~:[~a~%~;~*~]~{  ⤷ ~a~%~}" (equal text "") text
                   (mapcar (lambda (call) (one-line (call-form call) 90)) (calls message))))
          (t (format out "~%~@[[~a]~%~]~{> ~a~%~}" (field message "date") (%lines text))))))

;;; For TRANSCRIPT and SEARCH-TRANSCRIPT

(defun messages-of (branch)
  (if (equal branch "")
      (concatenate 'vector (past) (or *outermost* *messages* (recall (memory-file))))
      (recall (existing-branch branch))))

(defun serve-transcript (start end messages)
  (unless (< -1 start (length messages))
    (error "There is no message ~d: there are ~d, numbered from 0." start (length messages)))
  (%json (subseq messages start (max start (min (1+ end) (length messages)))) nil))

(defun serve-search (wanted messages)
  (let ((hits (loop for message across messages
                    for i from 0
                    for text = (%joined (cons (content-text message)
                                              (mapcar #'call-form (calls message)))
                                        " ")
                    for found = (search (string-downcase wanted) (string-downcase text))
                    when found
                      collect (vector i (field message "role")
                                      (one-line (subseq text (max 0 (- found 80))) 240)))))
    (%json (coerce (if (nthcdr 50 hits) (append (subseq hits 0 25) (last hits 25)) hits) 'vector)
           nil)))

;;;; The system message: the stored prompt, and then what the model cannot know by itself. Within a
;;;; day it stays the same, so that a server can cache it.

(defun day-of (message)
  (let ((date (text-field message "date")))
    (and (>= (length date) 10) (subseq date 0 10))))

(defun today ()
  (or (day-of (stored (question-number))) (subseq (%service "now") 0 10)))

(defun weekday (day)
  (destructuring-bind (year month date) (mapcar #'parse-integer (%split day '(#\-)))
    (nth (mod (%day-number date month year) 7)
         '("Monday" "Tuesday" "Wednesday" "Thursday" "Friday" "Saturday" "Sunday"))))

(defun system-text (skills)
  (%joined (remove nil (list (stored-prompt) (limits-note) (folder-note) (skills-note skills)
                             (setting "--system")))
           (%join %newline %newline)))

(defun stored-prompt ()
  (if (= (first-message) 1) (content-text (stored 0)) (%service "system-prompt")))

(defun open-doors ()
  (let ((doors (%split (setting "doors") '(#\,) t)))
    (if (member "all" doors :test #'equal) '("net" "files" "run" "env") doors)))

(defun limits-note ()
  (format nil "Today is ~a, ~a. A question from another day begins with its date. A call may take ~
               ~a seconds, a result is cut at ~:d characters, and a question gets ~d replies. ~
               ~:[No door is open, so forms can only compute~;~:*Open doors: ~{~a~^, ~}~]. ~
               The doors are net, files, run (programs) and env; ~
               ~:[only the user can open one, with --allow~;at a shut one the user is asked~]."
          (weekday (today)) (today) (setting "AGENT_TIMEOUT") %result-limit
          (setting "AGENT_STEPS") (open-doors) (setting "interactive")))

(defun folder-note ()
  (when (search "files" (%joined (open-doors) ","))
    (format nil "The working folder is ~a.~@[ Its AGENTS.md says:~%~a~]"
            (namestring (uiop:getcwd))
            (and (%service "open-p" "files" "AGENTS.md") (uiop:file-exists-p "AGENTS.md")
                 (clip-tokens (document-text "AGENTS.md") (floor *context* 6))))))

(defun skills-note (skills)
  "List the Markdown skills, and the definitions that the verbatim messages do not show. Leaving
those out keeps the system message the same when the model defines something."
  (let ((lines (append (document-lines) (unseen (coerce skills 'list)))))
    (when lines
      (format nil "You have these skills already; (skills) lists them all.~%~a"
              (clip-tokens (%joined lines %newline) (floor *context* 6))))))

(defun unseen (names-and-lines)
  (let ((seen (make-hash-table :test 'equalp)) (end (length *messages*)))
    (when names-and-lines
      (dolist (message (messages-between (reach end *cut* *context*) end))
        (dolist (call (calls message))
          (ppcre:do-register-groups (name) ("(?i)\\((?:def|set)\\S*\\s+\\(?([^\\s()]+)"
                                            (call-form call))
            (setf (gethash name seen) t)))))
    (loop for (name line) on names-and-lines by #'cddr unless (gethash name seen) collect line)))

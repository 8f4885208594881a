;;;; What the model cannot know by itself, as notes, each a label consed onto a text. A question is
;;;; stored with those that have changed, and an empty one withdraws the one before. So a request
;;;; only ever adds to the last, and a server can cache it. The system message has the notes that
;;;; were in force at the cut.

(defun situation ()
  `(("Today" . ,(%service :day))
    ("Limits" . ,(format nil "A call may take ~a seconds, a result is cut at ~:d characters, and a ~
                              question gets ~d replies."
                         (setting :timeout) %result-limit (setting :steps)))
    ("Doors" . ,(format nil "~:[No door is open, so forms can only compute~;~:*Open are ~
                             ~{~a~^, ~}~]. The doors are net, read, files, run (programs) and env; ~
                             ~:[only the user can open one, with --allow~;at a shut one the user ~
                             is asked~]."
                        (%service :doors) (setting :may-ask)))
    ,@(and (%service :may-read) `(("Working folder" . ,(namestring (uiop:getcwd)))))
    ,@(and (%service :may-read "AGENTS.md")
           `(("AGENTS.md" . ,(clip-tokens (document-text "AGENTS.md") (floor *context* 6)))))
    ,@(and (setting :json) (not (current branch-p))
           '(("Answer" . "A program reads it, so it must be one JSON value, with no other words.
If you use emit, all that you emit must be that one value instead.")))))

(defun skill-notes (names-and-lines)
  "Return a note for each Markdown skill, and for each name that has definitions."
  (let ((notes (make-hash-table :test 'equal)))
    (loop for (name line) on (coerce names-and-lines 'list) by #'cddr
          do (setf (gethash name notes)
                   (if (gethash name notes) (%join (gethash name notes) " " line) line)))
    (append (document-notes) (%entries notes))))

(defun changed-notes (skills)
  "Return the notes that the next question must carry."
  (let* ((told (notes-until (message-count)))
         (all (and (or (setting :documents) (plusp (length skills))) (skill-notes skills)))
         (room (floor *context* 6))
         (left-out (member-if (lambda (note) (< (decf room (text-tokens (note-line note))) 0)) all))
         (notes `(,@(situation)
                  ,@(and all `(("Skills" . ,(format nil "You have those in the notes already. ~
                                                         ~@[~d more are left out. ~](skills) lists ~
                                                         them all."
                                                    (and left-out (length left-out))))))
                  ,@(ldiff all left-out)))
         (changed (loop for note in notes
                        unless (equal (cdr note) (gethash (car note) told "")) collect note)))
    (dolist (note (append notes left-out))
      (remhash (car note) told))
    (append changed (loop for (label) in (%entries told) collect (cons label "")))))

;;; In a stored message they are an array of pairs, which keeps their order.

(defun notes-field (notes)
  (coerce (loop for (label . text) in notes collect (vector label text)) 'vector))

(defun stored-notes (i)
  (loop for note in (list-field (stored i) "notes")
        collect (cons (text-field note 0) (text-field note 1))))

(defun notes-until (end)
  "Return a table of the notes that are in force after the messages before END."
  (let ((notes (make-hash-table :test 'equal)))
    (dotimes (i end notes)
      (loop for (label . text) in (stored-notes i)
            do (if (equal text "") (remhash label notes) (setf (gethash label notes) text))))))

;;; Sending them

(defun first-noted ()
  "Return the number of the first message that has notes. They go in the system message."
  (or (loop for i below (message-count) when (field (stored i) "notes") return i) 0))

(defun system-notes ()
  "Messages that call_model has made up may lack any note, so then all go in the system message."
  (%entries (if (current origin)
                (let ((*conversation* (current origin)))
                  (notes-until (message-count)))
                (notes-until (1+ (max (1- (current cut)) (first-noted)))))))

(defun note-line (note)
  (%join (car note) ": " (if (equal (cdr note) "") "(This no longer holds.)" (cdr note))))

(defun note-lines (notes)
  (%joined (mapcar #'note-line notes) %newline))

(defun notes-before (i)
  "Return what is sent in front of the question with number I."
  (if (and (stored-notes i) (not (current origin)) (> i (first-noted)))
      (%join "[Notes, which replace any with the same label]" %newline (note-lines (stored-notes i))
             %newline "[End of the notes]" %newline %newline)
      ""))

(defun stored-prompt ()
  (cond ((= (first-message) 1) (content-text (stored 0)))
        ((current origin) "")
        (t (%service :system-prompt))))

(defun system-text ()
  (let ((notes (clip-tokens (note-lines (system-notes)) (floor *context* 2))))
    (%joined (loop for part in (list* (stored-prompt) notes (setting :instructions))
                   unless (equal part "") collect part)
             (%join %newline %newline))))
